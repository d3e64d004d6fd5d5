// The control for one value. An empty control means that the argument is not sent.

import "../../../../components/checkbox.css";
import type { FieldPathList, FieldProps } from "@rjsf/utils";
import { type ComponentProps, createContext, use, useState } from "react";
import { Select as PlainSelect, verbatim } from "../../../../components/Field";
import { GrowingText } from "../../../../components/GrowingText";
import { list, text } from "../json";
import type { Choice, Field } from "./form";
import type { Problem } from "./problems";

export const Problems = createContext<Problem[]>([]);

export function useProblem(path: FieldPathList): string | undefined {
  const place = JSON.stringify(path.map(String));
  return use(Problems).find((problem) => JSON.stringify(problem.path) === place)?.message;
}

type Control = { id?: string; placeholder?: string; value: unknown; onChange: (value: unknown) => void };

export function ValueField({ schema, fieldPathId: { $id: id, path }, formData, onChange }: FieldProps) {
  const { type, choices, takesMany, fallback } = schema as Field;
  const control = {
    id,
    "aria-invalid": useProblem(path) !== undefined,
    "aria-describedby": `${id}-note`,
    placeholder: fallback === undefined ? undefined : `Default: ${text(fallback) || JSON.stringify(fallback)}`,
    // The library keeps a list's empty items as null.
    value: formData === null && typeof path.at(-1) === "number" ? undefined : formData,
    onChange: (value: unknown) => onChange(value, path),
  };
  if (choices && takesMany) return <Checks choices={choices} value={control.value} onChange={control.onChange} />;
  if (choices) return <Select {...control} choices={choices} placeholder={control.placeholder ?? "Not set"} />;
  if (type === "string") {
    return (
      <GrowingText {...control} value={text(formData)} onChange={(typed) => control.onChange(typed || undefined)} />
    );
  }
  return type ? <NumberInput {...control} /> : <JsonInput {...control} />;
}

/** Keeps the text as it was typed, such as "1.50", for as long as it still stands for the value. */
function useTyped({ value, onChange }: Control, read: (typed: string) => unknown): [string, (typed: string) => void] {
  const [typed, setTyped] = useState("");
  const meaning = (typed: string) => (typed.trim() ? read(typed) : undefined);
  const written = JSON.stringify(value) ?? "";
  function type(next: string) {
    setTyped(next);
    onChange(meaning(next));
  }
  return [(JSON.stringify(meaning(typed)) ?? "") === written ? typed : written, type];
}

function NumberInput(control: Control) {
  const [shown, type] = useTyped(control, Number);
  return (
    <input
      className="input"
      inputMode="decimal"
      {...verbatim}
      {...control}
      value={shown}
      onChange={(event) => type(event.target.value)}
    />
  );
}

function jsonOrText(typed: string): unknown {
  try {
    return JSON.parse(typed);
  } catch {
    return typed;
  }
}

function JsonInput(control: Control) {
  const [shown, type] = useTyped(control, jsonOrText);
  return (
    <>
      <GrowingText isCode {...control} value={shown} onChange={type} />
      {control.value === shown && <p className="hint">This is not JSON, so it is sent as a string.</p>}
    </>
  );
}

type SelectProps = Omit<ComponentProps<"select">, keyof Control> & Control & { choices: Choice[] };

/** With a `placeholder` it can be left empty. */
export function Select({ choices, placeholder, value, onChange, ...props }: SelectProps) {
  const chosen = choices.findIndex((choice) => JSON.stringify(choice.value) === JSON.stringify(value));
  return (
    <PlainSelect
      data-empty={chosen < 0}
      value={chosen}
      onChange={(event) => onChange(choices[Number(event.target.value)]?.value)}
      {...props}
    >
      {placeholder && <option value={-1}>{placeholder}</option>}
      {choices.map(({ label }, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: two choices may be alike, and their order is fixed.
        <option key={at} value={at}>
          {label}
        </option>
      ))}
    </PlainSelect>
  );
}

function Checks({ choices, value, onChange }: Control & { choices: Choice[] }) {
  const checked = list(value);
  const toggle = (it: unknown) =>
    onChange(checked.includes(it) ? checked.filter((other) => other !== it) : [...checked, it]);
  return (
    <div className="checks">
      {choices.map(({ value, label }) => (
        <label key={text(value)}>
          <input type="checkbox" checked={checked.includes(value)} onChange={() => toggle(value)} /> {label}
        </label>
      ))}
    </div>
  );
}
