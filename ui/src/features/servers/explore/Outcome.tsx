import { Ban, CircleCheck, CircleX, LoaderCircle } from "lucide-react";
import { memo, type ReactNode, useEffect, useRef, useState } from "react";
import { Button, CopyButton } from "../../../components/Button";
import { Segmented } from "../../../components/Field";
import { Notice } from "../../../components/Notice";
import type { Fields } from "./json";
import { QuestionForm } from "./QuestionForm";
import { JsonTree } from "./result/JsonTree";
import type { Attempt, Running } from "./useAttempt";

const TICK_MS = 1000;

const duration = (milliseconds: number) =>
  milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

type Props = { server: string; attempt: Attempt | undefined; children: (result: Fields) => ReactNode };

/** What became of a request. `children` draws its MCP result. */
export function Outcome({ server, attempt, children }: Props) {
  const section = useRef<HTMLElement>(null);
  const state = attempt?.state;
  useEffect(() => {
    // Under a long form it would begin out of sight.
    if (state) section.current?.firstElementChild?.scrollIntoView({ block: "nearest" });
  }, [state]);
  useEffect(() => {
    // The button that had the focus may have just gone, and keys would then reach the list of servers.
    if (state && document.activeElement === document.body) section.current?.focus({ preventScroll: true });
  });

  if (!attempt) return null;
  return (
    <section ref={section} className="outcome" aria-label="Result" tabIndex={-1} data-attempt={attempt.began}>
      {attempt.state === "running" && <UnderWay server={server} attempt={attempt} />}
      {attempt.state === "cancelled" && (
        <p className="outcome-line muted" role="status">
          <Ban /> Cancelled after {duration(attempt.milliseconds)}. The server may have done part of it.
        </p>
      )}
      {attempt.state === "failed" && (
        <Notice tone="danger" title={`Failed after ${duration(attempt.milliseconds)}`}>
          {attempt.error.message}
        </Notice>
      )}
      {attempt.state === "answered" && (
        <Answered result={attempt.result} milliseconds={attempt.milliseconds}>
          {children(attempt.result)}
        </Answered>
      )}
    </section>
  );
}

function UnderWay({ server, attempt }: { server: string; attempt: Running }) {
  const { began, progress, question, cancel } = attempt;
  return (
    <>
      <div className="outcome-line">
        <LoaderCircle className="spin muted" />
        <span role="status">{question ? "Waiting for your answer" : "Running"}</span>
        <Seconds since={began} />
        <span className="grow" />
        <Button onClick={cancel}>Cancel call</Button>
      </div>
      {progress && (
        <div className="progress hint">
          {progress.total && <progress aria-label="Progress" value={progress.done} max={progress.total} />}
          <span className="one-line">
            {progress.done}
            {progress.total && ` of ${progress.total}`} {progress.message.slice(0, 200)}
          </span>
        </div>
      )}
      {question && <QuestionForm key={question.id} server={server} question={question} />}
    </>
  );
}

const Seconds = memo(({ since }: { since: number }) => {
  const [now, setNow] = useState(performance.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(performance.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return <span className="muted">{now - since >= TICK_MS && `${Math.floor((now - since) / 1000)} s`}</span>;
});

function Answered({ result, milliseconds, children }: { result: Fields; milliseconds: number; children: ReactNode }) {
  const [view, setView] = useState<"content" | "raw">("content");
  const isError = result.isError === true;
  return (
    <>
      <div className="outcome-line">
        {isError ? <CircleX className="danger" /> : <CircleCheck className="success" />}
        <strong className={isError ? "danger" : undefined} role={isError ? "alert" : "status"}>
          {isError ? "Failed or refused" : "Done"}
        </strong>
        <span className="muted grow">{duration(milliseconds)}</span>
        <Segmented
          label="Show the result as"
          value={view}
          options={{ content: "Content", raw: "Raw" }}
          onChange={setView}
        />
      </div>
      <div className="blocks" data-error={isError}>
        {view === "content" ? (
          children
        ) : (
          <div className="block">
            <header>
              <span className="hint grow">The MCP result</span>
              <CopyButton variant="quiet" text={() => JSON.stringify(result, null, 2)} />
            </header>
            <JsonTree value={result} />
          </div>
        )}
      </div>
    </>
  );
}
