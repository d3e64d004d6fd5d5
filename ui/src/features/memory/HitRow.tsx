import { CornerDownRight, Sparkles } from "lucide-react";
import type { Source } from "../../api/generated";
import { Row } from "../../components/List";
import { type Entry, origin } from "./entries";
import { Marked, spansOf } from "./Marked";

type Props = { entry: Entry; sources: Source[]; selected: boolean; onSelect: () => void };

export function HitRow({ entry, sources, selected, onSelect }: Props) {
  const { title, snippet, linked_from, isAnswer } = entry;
  // A note of one line is its own title.
  const isOneLine =
    snippet
      .map(({ text }) => text)
      .join("")
      .startsWith(title.replace(/…$/, "")) && title.length > 40;
  const saysMore = !isOneLine && snippet.map(({ text }) => text).join("") !== title;
  return (
    <Row selected={selected} onSelect={onSelect}>
      <span className={`hit-title ${isOneLine ? "clamped" : "one-line"}`}>
        {isAnswer && <Sparkles />}
        {linked_from && <CornerDownRight aria-label={`Linked from ${linked_from}`} />}
        <Marked spans={isOneLine ? snippet : spansOf(title, entry.matches)} />
      </span>
      <span className="hit-origin hint one-line">{origin(sources, entry)}</span>
      {saysMore && (
        <span className="hit-snippet clamped">
          <Marked spans={snippet} />
        </span>
      )}
    </Row>
  );
}
