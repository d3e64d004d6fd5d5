import type { ComponentProps, KeyboardEvent, ReactNode } from "react";
import { useActions } from "../../../app/actions";
import { verbatim } from "../../../components/Field";

/** A form that its submit button, Enter in a field and the `submit` keys all send, unless it has no `onSubmit`. */
export function Submittable({ onSubmit, children }: { onSubmit: (() => void) | undefined; children: ReactNode }) {
  useActions({ submit: onSubmit });
  return (
    <form
      className="submittable"
      noValidate
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit?.();
      }}
    >
      {children}
    </form>
  );
}

const MOST_ROWS = 12;

type Props = Omit<ComponentProps<"textarea">, "onChange"> & {
  value: string;
  /** Enter then types a line break. Otherwise it submits, and Shift+Enter types one. */
  isCode?: boolean;
  onChange: (value: string) => void;
};

/** A text field that grows with its lines. */
export function GrowingText({ value, isCode, rows = 1, onChange, ...props }: Props) {
  function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    if (!event.repeat) event.currentTarget.form?.requestSubmit();
  }
  const lines = value.split("\n", MOST_ROWS).reduce((sum, line) => sum + 1 + Math.floor(line.length / 80), 0);
  return (
    <textarea
      className={isCode ? "input code" : "input"}
      rows={Math.min(Math.max(lines, rows), MOST_ROWS)}
      value={value}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={isCode ? undefined : submitOnEnter}
      {...verbatim}
      {...props}
    />
  );
}
