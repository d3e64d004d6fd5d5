import type { Draft, HubError, Transport } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { TextField } from "../../../components/Field";
import { Segmented } from "../../../components/Segmented";
import { Arguments, Pairs } from "./Rows";

const TRANSPORTS: Record<Transport, string> = { stdio: "Local (stdio)", http: "HTTP", sse: "SSE" };

/** The fields that are in view, and so can have an error beside them. */
export function fieldsOf({ transport }: Draft): string[] {
  return transport === "stdio" ? ["name", "command", "args", "env"] : ["name", "url", "headers"];
}

type Props = {
  draft: Draft;
  error: HubError | undefined;
  onChange: (changes: Partial<Draft>) => void;
  onSplitCommand: () => void;
  onMoveToKeychain: (field: "env" | "headers", row: number) => void;
};

export function DraftFields({ draft, error, onChange, onSplitCommand, onMoveToKeychain }: Props) {
  const errorIn = (field: keyof Draft) => (error?.field === field ? error.message : undefined);
  const text = (field: "name" | "command" | "url") => ({
    name: field,
    value: draft[field],
    error: errorIn(field),
    onChange: (value: string) => onChange({ [field]: value }),
  });
  const pairs = (field: "env" | "headers") => ({
    pairs: draft[field],
    error: errorIn(field),
    onChange: (pairs: Draft["env"]) => onChange({ [field]: pairs }),
    onMove: (row: number) => onMoveToKeychain(field, row),
  });
  // A path may hold spaces, so only the user can say that these separate arguments.
  const splitButton = /\S\s+\S/.test(draft.command) && draft.args.length === 0 && (
    <Button onClick={onSplitCommand}>Split into arguments</Button>
  );

  return (
    <>
      <div className="name-and-transport">
        <TextField label="Name" data-dialog-focus {...text("name")} />
        <div className="field">
          <span className="field-label">Transport</span>
          <Segmented
            label="Transport"
            value={draft.transport}
            options={TRANSPORTS}
            onChange={(transport) => onChange({ transport })}
          />
        </div>
      </div>
      {draft.transport === "stdio" ? (
        <>
          <TextField label="Command" className="code" placeholder="npx" button={splitButton} {...text("command")} />
          <Arguments args={draft.args} error={errorIn("args")} onChange={(args) => onChange({ args })} />
          <Pairs label="Environment" noun="variable" {...pairs("env")} />
        </>
      ) : (
        <>
          <TextField label="URL" className="code" placeholder="https://example.com/mcp" {...text("url")} />
          <Pairs label="Headers" noun="header" {...pairs("headers")} />
        </>
      )}
      <p className="hint">
        Patchbay fills in <code>{`\${VAR}`}</code> from your environment when the server starts. Jan does not expand it.
      </p>
    </>
  );
}
