import { X } from "lucide-react";
import { type SubmitEvent, useState } from "react";
import type { HubError, Source } from "../../api/generated";
import { ask } from "../../api/shell";
import { Button, IconButton } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Switch, TextField } from "../../components/Field";
import { report } from "../../components/Toasts";

export function SourcesDialog({ sources, onClose }: { sources: Source[]; onClose: () => void }) {
  const [path, setPath] = useState("");
  const [error, setError] = useState<HubError>();

  function add(event: SubmitEvent) {
    event.preventDefault();
    ask("AddNoteFolder", { path }).then(() => setPath(""), setError);
  }

  return (
    <Dialog title="Sources" description="No query reaches a source that is switched off here." onClose={onClose}>
      <div className="dialog-body">
        <ul className="sources">
          {sources.map(({ name, label, kind, detail, state }) => (
            <li key={name}>
              <div className="grow">
                <div className="one-line">{label}</div>
                <div className="hint one-line">{detail}</div>
              </div>
              {kind === "folder" && (
                <IconButton
                  icon={X}
                  label={`Forget ${label}`}
                  onClick={() => ask("RemoveNoteFolder", { source: name }).catch(report)}
                />
              )}
              <Switch
                aria-label={`Search ${label}`}
                checked={state !== "excluded"}
                onCheckedChange={(on) => ask("SetExcluded", { source: name, excluded: !on }).catch(report)}
              />
            </li>
          ))}
        </ul>
      </div>
      <form onSubmit={add}>
        <div className="add-folder">
          <TextField
            label="Add a folder of Markdown notes"
            className="code"
            data-dialog-focus
            placeholder="~/Documents/Vault"
            value={path}
            error={error?.message}
            hint="Hjarni, Jean Memory and memory servers appear here once they are switched on under Servers."
            button={
              <Button type="submit" disabled={!path.trim()}>
                Add folder
              </Button>
            }
            onChange={(next) => {
              setPath(next);
              setError(undefined);
            }}
          />
        </div>
      </form>
    </Dialog>
  );
}
