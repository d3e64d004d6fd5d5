import type { Span } from "../../api/generated";

/** Finds the words that the hub says matched. A word of a spaced script must stand alone. */
export function matcher(words: string[]): RegExp | undefined {
  const spaced = String.raw`[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\p{N}]`;
  const patterns = words
    .toSorted((a, b) => b.length - a.length)
    .map((word) => {
      const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll(" ", "\\s+");
      return new RegExp(`^${spaced}`, "u").test(word) ? `(?<!${spaced})${literal}(?!${spaced})` : literal;
    });
  return patterns.length > 0 ? new RegExp(`(${patterns.join("|")})`, "gu") : undefined;
}

export function spansOf(text: string, words: string[]): Span[] {
  const pattern = matcher(words);
  return (pattern ? text.split(pattern) : [text]).map((text, at) => ({ text, marked: at % 2 === 1 }));
}

export function Marked({ spans }: { spans: Span[] }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces of a text have nothing but their order.
  return spans.map(({ text, marked }, at) => (marked ? <mark key={at}>{text}</mark> : text));
}
