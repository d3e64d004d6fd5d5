import "./activity.css";
import { Activity } from "lucide-react";
import type { View } from "../../app/views";
import { ActivityView } from "./ActivityView";

export const activity: View = {
  id: "activity",
  label: "Activity",
  icon: Activity,
  action: "showActivity",
  Content: ActivityView,
};
