import "./settings.css";
import { Settings } from "lucide-react";
import { deferred } from "../../app/deferred";
import type { View } from "../../app/views";

export const settings: View = {
  id: "settings",
  label: "Settings",
  icon: Settings,
  action: "showSettings",
  Content: deferred((code) => code.SettingsView),
};
