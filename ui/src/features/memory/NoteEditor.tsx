import { type KeyboardEvent, type SubmitEvent, useState } from "react";
import type { HubError, Note, Source } from "../../api/generated";
import { ask } from "../../api/shell";
import { sendErrand } from "../../app/errands";
import { Button } from "../../components/Button";
import { Dialog } from "../../components/Dialog";
import { Select, TextField } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { Scrolling } from "../../components/Scrolling";
import { useUnsaved } from "../../components/useUnsaved";

type Fields = { title: string; tags: string; text: string };

/** A new note in `source`, or an edit of `note`. `typed` is what a closed editor had not saved. */
export type Editing = { source: string; note?: Note; typed?: Fields };

type Props = {
  editing: Editing;
  sources: Source[];
  onSaved: (source: string, id: string | null) => void;
  onClose: () => void;
};

export function NoteEditor({ editing, sources, onSaved, onClose }: Props) {
  const { note } = editing;
  const saved = { title: note?.title ?? "", tags: note?.tags.join(", ") ?? "", text: note?.editable?.text ?? "" };
  const [typed, setTyped] = useState(editing.typed ?? saved);
  const [source, setSource] = useState(editing.source);
  const [error, setError] = useState<HubError>();
  /** The note as it is now, once a save has found it changed. It can be replaced only after it was shown. */
  const [newer, setNewer] = useState<Note>();
  const [saving, setSaving] = useState(false);
  const hasFields = note?.editable?.has_fields ?? true;
  const homes = sources.filter(({ can }) => can.create);
  const markSaved = useUnsaved(typed, saved, () => sendErrand("memory", { unsaved: { source, note, typed } }));

  async function write(): Promise<string | null> {
    const draft = {
      ...typed,
      tags: typed.tags
        .split(",")
        .map((tag) => tag.trim())
        .filter(Boolean),
    };
    if (!note) return ask("CreateNote", { source, draft });
    await ask("EditNote", { source, id: note.id, version: (newer ?? note).editable?.version ?? "", draft });
    return note.id;
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (saving) return;
    setSaving(true);
    try {
      const id = await write();
      markSaved();
      onSaved(source, id);
    } catch (cause) {
      const error = cause as HubError;
      if (note && error.code === "conflict")
        setNewer(await ask("ReadNote", { source, id: note.id }).catch(() => undefined));
      setError(error);
    }
    setSaving(false);
  }

  const change = (changes: Partial<Fields>) => setTyped({ ...typed, ...changes });

  return (
    <Dialog
      title={note ? `Edit “${note.title}”` : "New note"}
      description="Markdown, with [[links]] to other notes."
      onClose={onClose}
    >
      <form className="note-editor" onSubmit={save} onKeyDown={submitOnModEnter}>
        <div className="dialog-body">
          {error && error.field !== "title" && (
            <Notice tone={newer ? "warning" : "danger"} title="Not saved">
              {error.message}
              {newer && (
                <>
                  {" It now reads:"}
                  <Scrolling className="inset newer-version">
                    <pre>{newer.editable?.text ?? newer.body}</pre>
                  </Scrolling>
                </>
              )}
            </Notice>
          )}
          {hasFields && (
            <div className="note-fields">
              <TextField
                label="Title"
                data-dialog-focus={note ? undefined : true}
                value={typed.title}
                error={error?.field === "title" ? error.message : undefined}
                onChange={(title) => change({ title })}
              />
              <TextField
                label="Tags"
                placeholder="work, billing"
                value={typed.tags}
                onChange={(tags) => change({ tags })}
              />
            </div>
          )}
          <textarea
            className="input note-text"
            aria-label="Text"
            data-dialog-focus
            value={typed.text}
            onChange={({ target }) => change({ text: target.value })}
          />
        </div>
        <footer className="dialog-footer">
          {!note && homes.length > 1 && (
            <Select aria-label="Save in" value={source} onChange={({ target }) => setSource(target.value)}>
              {homes.map(({ name, label }) => (
                <option key={name} value={name}>
                  {label}
                </option>
              ))}
            </Select>
          )}
          <span className="grow" />
          <Button onClick={onClose}>Cancel</Button>
          <Button variant="primary" type="submit" aria-disabled={saving}>
            {newer ? "Replace it with mine" : "Save"}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

/** Enter alone is a new line in the text. */
function submitOnModEnter(event: KeyboardEvent<HTMLFormElement>): void {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  event.currentTarget.requestSubmit();
}
