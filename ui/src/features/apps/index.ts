import { Blocks } from "lucide-react";
import { deferred } from "../../app/deferred";
import type { View } from "../../app/views";

export const apps: View = {
  id: "apps",
  label: "Apps",
  icon: Blocks,
  action: "showApps",
  Content: deferred((code) => code.AppsView),
};
