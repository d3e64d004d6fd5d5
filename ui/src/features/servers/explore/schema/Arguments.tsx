import { Component, type ReactNode, useState } from "react";
import { Button } from "../../../../components/Button";
import { FieldError } from "../../../../components/Field";
import { GrowingText } from "../../../../components/GrowingText";
import { Segmented } from "../../../../components/Segmented";
import { type Draft, jsonOf, valuesOf } from "./draft";
import type { Field } from "./form";
import type { Problem } from "./problems";
import { SchemaForm } from "./SchemaForm";

const MOST_LISTED = 5;

type Props = {
  label: string;
  form: Field | undefined;
  draft: Draft;
  problems: Problem[];
  onChange: (draft: Draft) => void;
  onReset?: () => void;
};

/** The same arguments as a form or as JSON. */
export function Arguments({ label, form, draft, problems, onChange, onReset }: Props) {
  const [refused, setRefused] = useState<Draft>();
  const isJson = "json" in draft;

  function switchTo(mode: "form" | "json") {
    const json = jsonOf(draft, form);
    if (mode === "json" || !form) return onChange({ json });
    const values = valuesOf(json, form);
    if (values) onChange({ values });
    else setRefused(draft);
  }
  const hasFields = Object.keys(form?.properties ?? {}).length > 0;
  // The form shows each problem beside its field, which may be scrolled out of sight or not exist.
  const listed = problems.slice(0, isJson ? MOST_LISTED : 1);

  return (
    <div className="arguments">
      <header>
        <h3 className="grow">{label}</h3>
        {onReset && (
          <Button variant="quiet" onClick={onReset}>
            Reset
          </Button>
        )}
        {form && (
          <Segmented
            label={`${label} as`}
            value={isJson ? "json" : "form"}
            options={{ form: "Form", json: "JSON" }}
            onChange={switchTo}
          />
        )}
      </header>
      {!form && <p className="hint">No form fits this schema, so the arguments are typed as JSON.</p>}
      {"json" in draft ? (
        <GrowingText
          isCode
          rows={4}
          aria-label={`${label} as JSON`}
          aria-invalid={problems.length > 0}
          value={draft.json}
          onChange={(json) => onChange({ json })}
        />
      ) : form && hasFields ? (
        <Fallible onFailure={() => switchTo("json")}>
          <SchemaForm
            form={form}
            values={draft.values}
            problems={problems}
            onChange={(values) => onChange({ values })}
          />
        </Fallible>
      ) : (
        <p className="muted">It asks for none.</p>
      )}
      {refused === draft && <FieldError message="The form cannot show all of this JSON. Change it, or go on here." />}
      <div className="problems">
        {listed.map(({ path, message }) => (
          <FieldError key={JSON.stringify(path)} message={[path.join("."), message].filter(Boolean).join(": ")} />
        ))}
        {problems.length > listed.length && <p className="hint">And {problems.length - listed.length} more.</p>}
      </div>
    </div>
  );
}

/** A schema on which the form library throws must not take the window with it. */
class Fallible extends Component<{ onFailure: () => void; children: ReactNode }> {
  state = { hasFailed: false };

  static getDerivedStateFromError() {
    return { hasFailed: true };
  }

  componentDidCatch() {
    this.props.onFailure();
  }

  render() {
    return this.state.hasFailed ? null : this.props.children;
  }
}
