import {
  Ban,
  CircleAlert,
  CircleCheck,
  CircleHelp,
  CircleMinus,
  CircleX,
  LoaderCircle,
  type LucideIcon,
} from "lucide-react";
import type { Call, CallOutcome } from "../../api/generated";
import { duration } from "../../components/time";
import { Elapsed } from "../servers/StatusLine";
import { OUTCOMES } from "./calls";

const ICONS: Record<CallOutcome, LucideIcon> = {
  running: LoaderCircle,
  ok: CircleCheck,
  tool_error: CircleAlert,
  failed: CircleX,
  refused: Ban,
  cancelled: CircleMinus,
  unknown: CircleHelp,
};

/** How a call ended and how long it took, or for how long it has run. */
export function Outcome({ call: { outcome, at, duration_ms } }: { call: Call }) {
  const Icon = ICONS[outcome];
  return (
    <span className="status" data-outcome={outcome}>
      <Icon className={outcome === "running" ? "spin" : undefined} />
      <span className="one-line">
        {OUTCOMES[outcome]}
        {duration_ms === null ? <Elapsed since={at} /> : outcome !== "refused" && ` · ${duration(duration_ms)}`}
      </span>
    </span>
  );
}
