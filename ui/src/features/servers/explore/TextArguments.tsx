// The arguments of a prompt or a resource template. All are text, and the server may suggest values.

import { type ReactNode, useEffect, useId, useState } from "react";
import type { Completable } from "../../../api/generated";
import { ask } from "../../../api/shell";
import { Button } from "../../../components/Button";
import { GrowingText } from "../../../components/GrowingText";
import { withKey } from "../../../components/Keys";
import { Kept, useKept } from "./kept";
import { Submittable } from "./Submittable";
import { Labelled } from "./schema/Labelled";

/** A server may limit its requests, so it is not asked at every key. */
const TYPING_PAUSE_MS = 150;
const MOST_SUGGESTIONS = 12;

export type TextArgument = { name: string; description: string; required: boolean };
export type Values = Record<string, string>;

const typed = new Kept<Values>(100);

type Props = {
  server: string;
  of: Completable;
  completes?: boolean;
  wanted: TextArgument[];
  /** The submit button's. */
  verb: string;
  isRunning: boolean;
  onSubmit: (values: Values) => void;
  /** Stands beside the button. */
  preview?: (values: Values) => ReactNode;
};

export function TextArguments({ server, of, completes = true, wanted, verb, isRunning, onSubmit, preview }: Props) {
  const [kept, setValues] = useKept(typed, server, JSON.stringify(of));
  const filled = new Map(
    Object.entries(kept ?? {}).filter(([key, value]) => value && wanted.some(({ name }) => name === key)),
  );
  const values = Object.fromEntries(filled);
  const [isChecked, setChecked] = useState(false);
  const [focused, setFocused] = useState<string>();
  const isMissing = ({ name, required }: TextArgument) => required && !filled.has(name);
  const prefix = useId();

  function submit() {
    setChecked(wanted.some(isMissing));
    if (!wanted.some(isMissing)) onSubmit(values);
  }

  return (
    <Submittable onSubmit={isRunning ? undefined : submit}>
      {wanted.map((argument, at) => {
        const { name } = argument;
        const id = prefix + at;
        const error = isChecked && isMissing(argument) ? "This is required." : undefined;
        const set = (value: string) => setValues({ ...values, [name]: value });
        return (
          <Labelled
            key={id}
            id={id}
            label={name}
            required={argument.required}
            description={argument.description}
            error={error}
          >
            <GrowingText
              id={id}
              aria-invalid={error !== undefined}
              aria-describedby={`${id}-note`}
              value={filled.get(name) ?? ""}
              onChange={set}
              onFocus={() => setFocused(name)}
            />
            {completes && (
              <Suggestions
                request={JSON.stringify({ name: server, of, argument: name, arguments: values })}
                isActive={focused === name}
                onChoose={(value) => {
                  set(value);
                  document.getElementById(id)?.focus();
                }}
              />
            )}
          </Labelled>
        );
      })}
      <div className="buttons">
        <Button variant="primary" type="submit" title={withKey(verb, "submit")} aria-disabled={isRunning}>
          {verb}
        </Button>
        {preview?.(values)}
      </div>
    </Submittable>
  );
}

type SuggestionsProps = { request: string; isActive: boolean; onChoose: (value: string) => void };

/** Once there are any, their row stays: the controls below must not move under the pointer. */
function Suggestions({ request, isActive, onChoose }: SuggestionsProps) {
  const [suggested, setSuggested] = useState<string[]>();
  useEffect(() => {
    if (!isActive) return;
    const show = (values: string[]) =>
      setSuggested((shown) => (shown || values.length > 0 ? [...new Set(values)] : undefined));
    const controller = new AbortController();
    // A server that cannot suggest anything leaves the field as usable as before.
    const complete = () =>
      ask("CompleteArgument", JSON.parse(request), { signal: controller.signal }).then(show, () => show([]));
    const timer = setTimeout(complete, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [request, isActive]);

  if (!suggested) return null;
  return (
    <fieldset className="suggestions" aria-label="Suggestions">
      {suggested.slice(0, MOST_SUGGESTIONS).map((value) => (
        <button
          key={value}
          type="button"
          className="tag one-line"
          tabIndex={isActive ? 0 : -1}
          onClick={() => onChoose(value)}
        >
          {value.slice(0, 200)}
        </button>
      ))}
      {suggested.length === 0 && <span className="hint">No suggestions.</span>}
      {suggested.length > MOST_SUGGESTIONS && <span className="hint">Type to see others.</span>}
    </fieldset>
  );
}
