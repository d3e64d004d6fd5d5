import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { State } from "../api/generated";
import { activity } from "../features/activity";
import { apps } from "../features/apps";
import { memory } from "../features/memory";
import { servers } from "../features/servers";
import { settings } from "../features/settings";
import type { ActionId } from "./actions";

export type View = {
  /** What the tray and the `view` preference call it. */
  id: string;
  label: string;
  icon: LucideIcon;
  /** The action that shows it. */
  action: ActionId;
  /** The focus starts on its element marked `data-first-focus`, or else on its list. */
  Content: ComponentType;
  /** How many things in it need the user. */
  attention?: (state: State) => number;
};

/** In the order of the navigation. The last one stands at its foot. */
export const views: [View, ...View[]] = [servers, memory, activity, apps, settings];
