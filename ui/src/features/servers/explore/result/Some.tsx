import { type ReactNode, useState } from "react";

type Props<T> = { items: readonly T[]; atOnce: number; children: (item: T, index: number) => ReactNode };

/** The first of a list that may be too long to draw, and a button for the next ones. */
export function Some<T>({ items, atOnce, children }: Props<T>) {
  const [count, setCount] = useState(atOnce);
  const left = items.length - count;
  return (
    <>
      {items.slice(0, count).map(children)}
      {left > 0 && (
        <button type="button" className="link more" onClick={() => setCount(count + atOnce)}>
          {left > atOnce ? `Show ${atOnce} more of ${left.toLocaleString()}` : `Show ${left} more`}
        </button>
      )}
    </>
  );
}
