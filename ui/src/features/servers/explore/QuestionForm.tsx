import { useEffect, useMemo, useRef, useState } from "react";
import { Button } from "../../../components/Button";
import { Kept, useKept } from "./kept";
import { LongText } from "./result/LongText";
import { Submittable } from "./Submittable";
import { Arguments } from "./schema/Arguments";
import { type Draft, firstDraft, readDraft } from "./schema/draft";
import { formOf } from "./schema/form";
import type { Question } from "./useAttempt";

const drafts = new Kept<Draft>(10);

/** A server's request for input. The protocol wants its defaults filled in. */
export function QuestionForm({
  server,
  question: { id, message, schema, answer },
}: {
  server: string;
  question: Question;
}) {
  const form = useMemo(() => formOf(schema, { usesTitles: true }), [schema]);
  const [typed, setDraft] = useKept(drafts, id);
  const draft = useMemo(() => typed ?? firstDraft(form, { fillsAllDefaults: true }), [typed, form]);
  const [isChecked, setChecked] = useState(false);
  const problems = isChecked ? readDraft(draft, form, schema).problems : [];

  const card = useRef<HTMLElement>(null);
  // The card and not a field, so that keys meant for something else answer nothing.
  useEffect(() => card.current?.focus(), []);

  function accept() {
    const { json, problems } = readDraft(draft, form, schema);
    setChecked(true);
    if (json && problems.length === 0) answer({ action: "accept", content: JSON.parse(json) });
  }

  return (
    <section ref={card} className="question" aria-label="The server’s question" tabIndex={-1}>
      <h3>“{server}” asks</h3>
      <LongText text={message} isProse />
      <Submittable onSubmit={accept}>
        <Arguments label="Your answer" form={form} draft={draft} problems={problems} onChange={setDraft} />
        <div className="buttons">
          <Button variant="primary" type="submit">
            Accept
          </Button>
          <Button title="Tell the server no" onClick={() => answer({ action: "decline" })}>
            Decline
          </Button>
          <Button title="Leave the question unanswered" onClick={() => answer({ action: "cancel" })}>
            Cancel
          </Button>
        </div>
      </Submittable>
    </section>
  );
}
