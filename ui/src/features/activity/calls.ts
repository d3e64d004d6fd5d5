// A call in words, and the live list of them.

import { useState } from "react";
import type { Call, CallOutcome, HubError } from "../../api/generated";
import { useWatch } from "../../api/hooks";

export const OUTCOMES: Record<CallOutcome, string> = {
  running: "Running",
  ok: "OK",
  tool_error: "Tool error",
  failed: "Failed",
  refused: "Refused",
  cancelled: "Cancelled",
  unknown: "Outcome unknown",
};

export const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** Each hub counts its calls from 1. */
export const keyOf = ({ at, id }: Call) => `${at}-${id}`;

/** Patchbay itself answers what reaches no server. */
export const serverOf = ({ server }: Call) => server ?? "Patchbay";

export function duration(ms: number): string {
  if (ms < 9.95) return `${ms.toFixed(1)} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Newest first. An ended call stays the same object, so that its row is not drawn again. */
export function useCalls(): { calls?: Call[]; error?: HubError } {
  const [known, setKnown] = useState<{ ended: Call[]; calls: Call[] }>();
  const error = useWatch("WatchActivity", {}, (update, isFirst) =>
    setKnown((last) => {
      const ended = [...(last && !isFirst ? last.ended : []), ...update.ended].slice(-update.kept);
      return { ended, calls: [...ended, ...update.running].sort((a, b) => b.id - a.id) };
    }),
  );
  return { calls: known?.calls, error };
}
