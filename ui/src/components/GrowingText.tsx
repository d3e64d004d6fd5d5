import type { ComponentProps, KeyboardEvent } from "react";
import { verbatim } from "./Field";

const MOST_ROWS = 12;
const ROW_CHARACTERS = 80;

type Props = Omit<ComponentProps<"textarea">, "onChange"> & {
  value: string;
  /** Enter then types a line break. */
  isCode?: boolean;
  /** In place of submitting the form. */
  onEnter?: () => void;
  onChange: (value: string, isPasted: boolean) => void;
};

/** Looks like an input, but keeps line breaks and grows with them. Enter submits, and Shift+Enter types one. */
export function GrowingText({ value, isCode, rows = 1, onEnter, onChange, ...props }: Props) {
  function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (event.repeat) return;
    if (onEnter) onEnter();
    else event.currentTarget.form?.requestSubmit();
  }
  const width = props.wrap === "off" ? Number.POSITIVE_INFINITY : ROW_CHARACTERS;
  const lines = value.split("\n", MOST_ROWS).reduce((sum, line) => sum + 1 + Math.floor(line.length / width), 0);
  return (
    <textarea
      className={isCode ? "input code" : "input"}
      rows={Math.min(Math.max(lines, rows), MOST_ROWS)}
      value={value}
      onChange={({ target, nativeEvent }) =>
        onChange(target.value, (nativeEvent as InputEvent).inputType === "insertFromPaste")
      }
      onKeyDown={isCode ? undefined : submitOnEnter}
      {...verbatim}
      {...props}
    />
  );
}
