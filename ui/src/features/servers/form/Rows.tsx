// Lists of values, each in a field of its own, so that none needs quoting.

import { KeyRound, Plus, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { flushSync } from "react-dom";
import { Button, IconButton } from "../../../components/Button";
import { FieldError, verbatim } from "../../../components/Field";
import { GrowingText } from "../../../components/GrowingText";
import type { Pair } from "./draft";

const asValue = { className: "input code value", wrap: "off" };

type RowsProps<T> = {
  label: string;
  noun: string;
  rows: T[];
  blankRow: T;
  note: ReactNode;
  onChange: (rows: T[]) => void;
  children: (row: T, index: number) => ReactNode;
};

function Rows<T>({ label, noun, rows, blankRow, note, onChange, children }: RowsProps<T>) {
  const group = useRef<HTMLFieldSetElement>(null);
  function add() {
    flushSync(() => onChange([...rows, blankRow]));
    const lines = group.current?.querySelectorAll(".field-line");
    lines?.[rows.length]?.querySelector<HTMLElement>(".input")?.focus();
  }
  function remove(index: number) {
    flushSync(() => onChange(rows.toSpliced(index, 1)));
    // The last row's button goes with it. Any other stays, as the next row's.
    if (index === rows.length - 1) group.current?.querySelector<HTMLElement>(":scope > .button")?.focus();
  }
  return (
    <fieldset ref={group} className="field rows" aria-label={label}>
      <span className="field-label">{label}</span>
      {rows.map((row, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a row has no identity but its place.
        <div key={index} className="field-line">
          {children(row, index)}
          <IconButton icon={X} label={`Remove ${noun} ${index + 1}`} onClick={() => remove(index)} />
        </div>
      ))}
      {note}
      <Button variant="quiet" icon={Plus} onClick={add}>
        Add {noun}
      </Button>
    </fieldset>
  );
}

type ArgumentsProps = { args: string[]; error: string | undefined; onChange: (args: string[]) => void };

export function Arguments({ args, error, onChange }: ArgumentsProps) {
  const note = <FieldError message={error} />;
  return (
    <Rows label="Arguments" noun="argument" rows={args} blankRow="" note={note} onChange={onChange}>
      {(argument, index) => (
        <GrowingText
          {...asValue}
          aria-label={`Argument ${index + 1}`}
          placeholder="An empty argument"
          value={argument}
          onChange={(next) => onChange(args.with(index, next))}
        />
      )}
    </Rows>
  );
}

type PairsProps = {
  label: string;
  noun: string;
  pairs: Pair[];
  error: string | undefined;
  onChange: (pairs: Pair[]) => void;
  onMove: (row: number) => void;
};

export function Pairs({ label, noun, pairs, error, onChange, onMove }: PairsProps) {
  const note = (
    <>
      <FieldError message={error} />
      {pairs.length > 0 && (
        <p className="hint">
          <KeyRound /> moves a value out of the file, into your system’s keychain. Jan cannot read it there.
        </p>
      )}
    </>
  );
  return (
    <Rows<Pair> label={label} noun={noun} rows={pairs} blankRow={["", ""]} note={note} onChange={onChange}>
      {([key, value], index) => (
        <>
          <input
            className="input code pair-name"
            aria-label={`Name of ${noun} ${index + 1}`}
            placeholder="Name"
            value={key}
            onChange={(event) => onChange(pairs.with(index, [event.target.value, value]))}
            {...verbatim}
          />
          <GrowingText
            {...asValue}
            aria-label={`Value of ${noun} ${index + 1}`}
            placeholder="Value"
            value={value}
            onChange={(next) => onChange(pairs.with(index, [key, next]))}
          />
          <IconButton
            icon={KeyRound}
            label={`Move ${key || "the value"} to the keychain`}
            disabled={!key || !value || value.includes("${")}
            onClick={() => onMove(index)}
          />
        </>
      )}
    </Rows>
  );
}
