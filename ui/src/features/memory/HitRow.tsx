import { CornerDownRight, Sparkles } from "lucide-react";
import type { Source, Span } from "../../api/generated";
import { Row } from "../../components/List";
import { type Entry, origin, textOf } from "./entries";
import { Marked, spansOf } from "./Marked";

/** About one line of a row. */
const LINE = 40;

/** A row has room for two lines, so a long run-up to the first match is cut. */
function fromFirstMatch(spans: Span[]): Span[] {
  const [lead, ...rest] = spans;
  if (!lead || lead.marked || rest.length === 0 || lead.text.length <= 1.5 * LINE) return spans;
  return [{ text: `…${[...lead.text].slice(-LINE).join("").replace(/^\S* /, "")}`, marked: false }, ...rest];
}

type Props = { entry: Entry; sources: Source[]; selected: boolean; onSelect: () => void };

export function HitRow({ entry, sources, selected, onSelect }: Props) {
  const { title, snippet, linked_from, isAnswer } = entry;
  // A note that opens with a sentence has that for its title, and need not show it twice.
  const isOneLine = title.length > LINE && textOf(snippet).startsWith(title.replace(/…$/, ""));
  const saysMore = !isOneLine && textOf(snippet) !== title;
  return (
    <Row selected={selected} onSelect={onSelect}>
      <span className={`hit-title ${isOneLine ? "clamped" : "one-line"}`}>
        {isAnswer && <Sparkles />}
        {linked_from && <CornerDownRight aria-label={`Linked from ${linked_from}`} />}
        <Marked spans={isOneLine ? fromFirstMatch(snippet) : spansOf(title, entry.matches)} />
      </span>
      <span className="hit-origin hint one-line">{origin(sources, entry)}</span>
      {saysMore && (
        <span className="hit-snippet clamped">
          <Marked spans={fromFirstMatch(snippet)} />
        </span>
      )}
    </Row>
  );
}
