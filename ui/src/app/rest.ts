// What loads after the first frame. Import this only through `deferred.tsx`.

export { ToastList } from "../components/ToastList";
export { ActivityView } from "../features/activity/ActivityView";
export { AppsView } from "../features/apps/AppsView";
export { FirstRun } from "../features/apps/FirstRun";
export { MemoryView } from "../features/memory/MemoryView";
export { ServerForm } from "../features/servers/form/ServerForm";
export { ServerDetail } from "../features/servers/ServerDetail";
export { SignInDialog } from "../features/servers/SignInDialog";
export { SettingsView } from "../features/settings/SettingsView";
export { KeySheet } from "./KeySheet";
export { Palette } from "./Palette";
