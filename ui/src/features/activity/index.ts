import "./activity.css";
import { Activity } from "lucide-react";
import { deferred } from "../../app/deferred";
import type { View } from "../../app/views";

export const activity: View = {
  id: "activity",
  label: "Activity",
  icon: Activity,
  action: "showActivity",
  Content: deferred((code) => code.ActivityView),
};
