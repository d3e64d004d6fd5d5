// A call in words, and the live list of them.

import { useState } from "react";
import type { Call, CallOutcome } from "../../api/generated";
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

/** Each hub counts its calls from 1. */
export const keyOf = ({ at, id }: Call) => `${at}-${id}`;

/** Patchbay itself answers what reaches no server. */
export const serverOf = ({ server }: Call) => server ?? "Patchbay";

type Known = { ended: Call[]; calls: Call[]; held?: Call[] };

/** Newest first. An ended call stays the same object, so that its row is not drawn again. */
export function useCalls() {
  const [known, setKnown] = useState<Known>();
  const error = useWatch("WatchActivity", {}, (update, isFirst) =>
    setKnown((before) => {
      // Another hub gives the same ids to other calls, so a pause ends with its hub.
      const last = isFirst ? undefined : before;
      const ended = [...(last?.ended ?? []), ...update.ended].slice(-update.kept);
      return { ended, calls: [...ended, ...update.running].sort((a, b) => b.id - a.id), held: last?.held };
    }),
  );
  const setPaused = (isPaused: boolean) =>
    setKnown((known) => known && { ...known, held: isPaused ? known.calls : undefined });
  return { calls: known?.held ?? known?.calls, error, paused: known?.held !== undefined, setPaused };
}
