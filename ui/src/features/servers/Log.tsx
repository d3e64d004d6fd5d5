import { ScrollText } from "lucide-react";
import { memo, useLayoutEffect, useRef, useState } from "react";
import type { HubError, LogLine } from "../../api/generated";
import { useWatch } from "../../api/hooks";
import { CopyButton } from "../../components/Button";
import { Empty, Loading } from "../../components/Empty";
import { timeOfDay } from "../../components/time";

const MOST_LINES = 1000;
/** Drawing every batch of a flood would take longer than the batches take to arrive. */
const REDRAW_PAUSE_MS = 400;
/** How near its end, in pixels, the log must be scrolled to follow new lines. */
const FOLLOW_WITHIN = 24;

function useLog(name: string): { lines?: LogLine[]; error?: HubError } {
  const [lines, setLines] = useState<LogLine[]>();
  const latest = useRef<LogLine[]>([]);
  const redraw = useRef<number>(undefined);
  const error = useWatch("WatchLog", { name }, (batch, isFirst) => {
    latest.current = (isFirst ? batch : [...latest.current, ...batch]).slice(-MOST_LINES);
    if (isFirst) return setLines(latest.current);
    redraw.current ??= setTimeout(() => {
      redraw.current = undefined;
      setLines(latest.current);
    }, REDRAW_PAUSE_MS);
  });
  return { lines, error };
}

export function Log({ name }: { name: string }) {
  const { lines, error } = useLog(name);
  const pane = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (lines && follows.current) pane.current?.scrollTo({ top: pane.current.scrollHeight });
  }, [lines]);

  if (!lines && error) return <Empty icon={ScrollText} title="The log cannot be read" text={error.message} />;
  if (!lines) return <Loading text="Reading the log…" />;
  if (lines.length === 0) {
    return (
      <Empty icon={ScrollText} title="Nothing logged yet" text="What the server prints appears here as it runs." />
    );
  }
  return (
    <>
      <div
        ref={pane}
        className="log detail-body code selectable"
        role="log"
        aria-label={`Log of ${name}`}
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          follows.current = scrollHeight - scrollTop - clientHeight < FOLLOW_WITHIN;
        }}
      >
        {lines.map((line) => (
          <Line key={line.number} line={line} />
        ))}
      </div>
      <div className="log-copy">
        <CopyButton variant="quiet" label="Copy log" text={lines.map(({ text }) => text).join("\n")} />
      </div>
    </>
  );
}

const Line = memo(({ line: { at, origin, text } }: { line: LogLine }) => (
  <div data-origin={origin}>
    <time className="muted">{timeOfDay(at)}</time>
    <pre>
      {origin === "stdout" && <span className="tag">stdout</span>}
      {text}
    </pre>
  </div>
));
