import "./diff.css";
import type { Diff as Difference } from "../api/generated";

const LOOKS = {
  kept: { Tag: "span", sign: " " },
  added: { Tag: "ins", sign: "+" },
  removed: { Tag: "del", sign: "−" },
} as const;

/** The difference of two versions of a file. The hub has masked its secrets. */
export function Diff({ diff: { hunks, omitted }, label }: { diff: Difference; label: string }) {
  if (hunks.length === 0) return <p className="muted">No line differs.</p>;
  return (
    <figure className="diff code selectable" aria-label={label}>
      {hunks.map((lines, hunk) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a difference is replaced whole, and its parts have no state.
        <div key={hunk} className="diff-hunk">
          {lines.map(({ change, number, text }, at) => {
            const { Tag, sign } = LOOKS[change];
            return (
              // biome-ignore lint/suspicious/noArrayIndexKey: as above.
              <Tag key={at} className="diff-line">
                <span className="diff-number">{number}</span>
                <span className="diff-sign">{sign}</span>
                <span>{text}</span>
              </Tag>
            );
          })}
        </div>
      ))}
      {omitted > 0 && <p className="diff-hunk diff-rest muted">Lines left out: {omitted.toLocaleString("en")}</p>}
    </figure>
  );
}
