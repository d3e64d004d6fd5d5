import { KeyRound, LogOut, type LucideIcon, Pencil, Power, PowerOff, RotateCw, Trash2, Wrench } from "lucide-react";
import type { Action } from "../../api/generated";

/** How each of the hub's actions is named and drawn. */
export const actionLooks: Record<Action, { label: string; icon: LucideIcon; isDestructive?: boolean }> = {
  view_tools: { label: "View tools", icon: Wrench },
  authenticate: { label: "Authenticate", icon: KeyRound },
  reauthenticate: { label: "Re-authenticate", icon: KeyRound },
  clear_authentication: { label: "Clear authentication", icon: LogOut },
  reconnect: { label: "Reconnect", icon: RotateCw },
  enable: { label: "Enable", icon: Power },
  disable: { label: "Disable", icon: PowerOff },
  edit: { label: "Edit configuration", icon: Pencil },
  remove: { label: "Remove server", icon: Trash2, isDestructive: true },
};
