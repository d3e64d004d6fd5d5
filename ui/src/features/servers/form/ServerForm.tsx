import "./form.css";
import { Eye, EyeOff } from "lucide-react";
import { type KeyboardEvent, type SubmitEvent, useEffect, useRef, useState } from "react";
import type { Draft, HubError } from "../../../api/generated";
import { ask } from "../../../api/shell";
import { sendErrand } from "../../../app/errands";
import { Button } from "../../../components/Button";
import { Dialog } from "../../../components/Dialog";
import { Notice } from "../../../components/Notice";
import { useUnsaved } from "../../../components/useUnsaved";
import { DraftFields, fieldsOf } from "./DraftFields";
import { blank, newSecretName, swapUnchanged, withoutBlankPairs } from "./draft";
import { PasteBox, PastedServers } from "./Paste";
import { Presets } from "./Presets";

type Props = {
  /** The saved entry with its secrets masked, or nothing to add a server. */
  editing?: Draft;
  /** What a form that was closed had not saved. */
  typed?: Draft[];
  onSaved: (name: string) => void;
  onClose: () => void;
};

export function ServerForm({ editing, typed, onSaved, onClose }: Props) {
  // A paste may describe several servers. The form shows one of them at a time.
  const [drafts, setDrafts] = useState(typed ?? [editing ?? blank]);
  const [index, setIndex] = useState(0);
  const [revealed, setRevealed] = useState<Draft>();
  const [error, setError] = useState<HubError>();
  const [saving, setSaving] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  const guessedName = useRef("");
  const draft = drafts[index] ?? blank;

  const masked = editing && revealed ? [swapUnchanged(draft, revealed, editing)] : drafts;
  const reopen = () => sendErrand("servers", { unsaved: { editing, typed: masked } });
  const markSaved = useUnsaved(masked, [editing ?? blank], reopen);

  useEffect(() => {
    if (!error) return;
    form.current?.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
    form.current?.querySelector<HTMLElement>("[aria-invalid=true]")?.focus();
  }, [error]);

  function show(next: Draft[], at = 0) {
    setDrafts(next);
    setIndex(at);
    setError(undefined);
  }
  function change(update: (draft: Draft) => Draft) {
    setDrafts((drafts) => drafts.map((draft, at) => (at === index ? update(draft) : draft)));
    setError(undefined);
  }
  function fill(pasted: Draft[]) {
    // A name that the user has typed is better than a guessed one.
    const typedName = drafts.length === 1 && pasted.length === 1 && draft.name !== guessedName.current && draft.name;
    guessedName.current = typedName ? "" : (pasted[0]?.name ?? "");
    show(pasted.map((next) => ({ ...next, name: typedName || next.name })));
    form.current?.querySelector<HTMLElement>("[name=name]")?.focus();
  }

  async function splitCommand() {
    const [read = blank] = await ask("ReadPasted", { text: draft.command });
    change((draft) => ({ ...read, name: draft.name || read.name, env: [...read.env, ...draft.env] }));
  }

  async function toggleSecrets(saved: Draft) {
    const plain = revealed ?? (await ask("GetDraft", { name: saved.name, show_secrets: true }));
    change((draft) => (revealed ? swapUnchanged(draft, plain, saved) : swapUnchanged(draft, saved, plain)));
    setRevealed(revealed ? undefined : plain);
  }

  async function moveToKeychain(field: "env" | "headers", row: number) {
    const [key = "", value = ""] = draft[field][row] ?? [];
    const name = newSecretName(draft.name, key);
    // A value that is still masked goes from the file to the keychain without passing through here.
    const placeholder = editing?.[field].some((saved) => saved[0] === key && saved[1] === value)
      ? await ask("SetSecretFromEntry", { name, server: editing.name, is_header: field === "headers", key })
      : await ask("SetSecret", { name, value });
    change((draft) => ({
      ...draft,
      [field]: draft[field].map((pair) => (pair[0] === key ? [key, placeholder] : pair)),
    }));
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    if (saving) return;
    setSaving(true);
    for (const [at, draft] of drafts.map(withoutBlankPairs).entries()) {
      try {
        await (editing ? ask("EditServer", { name: editing.name, draft }) : ask("AddServer", { draft }));
        onSaved(draft.name.trim());
      } catch (error) {
        // Those before it are saved, so only the rest stay in the form.
        show(drafts.slice(at));
        setError(error as HubError);
        setSaving(false);
        return;
      }
    }
    markSaved();
    onClose();
  }

  return (
    <Dialog
      title={editing ? `Edit ${editing.name}` : "Add a server"}
      description={editing ? "Jan sees the change too." : "It stays off until you switch it on."}
      onClose={onClose}
    >
      <form ref={form} onSubmit={save} onKeyDownCapture={moveBetweenFields}>
        <div className="dialog-body">
          {!editing && <PasteBox onRead={fill} />}
          {!editing && drafts.length === 1 && <Presets onPick={(preset) => fill([preset])} />}
          {drafts.length > 1 && <PastedServers drafts={drafts} index={index} onChange={show} />}
          <DraftFields
            draft={draft}
            error={error}
            onChange={(changes) => change((draft) => ({ ...draft, ...changes }))}
            onSplitCommand={() => splitCommand().catch((error: HubError) => setError({ ...error, field: "command" }))}
            onMoveToKeychain={(field, row) =>
              moveToKeychain(field, row).catch((error: HubError) => setError({ ...error, field }))
            }
          />
          {error && !fieldsOf(draft).includes(error.field ?? "") && (
            <Notice tone="danger" title="Not saved">
              {error.message}
            </Notice>
          )}
        </div>
        <footer className="dialog-footer">
          {editing && (revealed || JSON.stringify(editing).includes("••••••")) && (
            <Button
              variant="quiet"
              icon={revealed ? EyeOff : Eye}
              onClick={() => toggleSecrets(editing).catch(setError)}
            >
              {revealed ? "Hide secrets" : "Show secrets"}
            </Button>
          )}
          <span className="grow" />
          <Button onClick={onClose}>Cancel</Button>
          <Button variant="primary" type="submit" aria-disabled={saving}>
            {editing ? "Save" : drafts.length > 1 ? `Add ${drafts.length} servers` : "Add server"}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}

/** The up and down arrows move between fields, except inside text of several lines. */
function moveBetweenFields(event: KeyboardEvent<HTMLFormElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const fields = [...event.currentTarget.querySelectorAll<HTMLInputElement>(".input, [role=radio][aria-checked=true]")];
  const at = fields.indexOf(event.target as HTMLInputElement);
  if (!step || at < 0 || fields[at]?.value.includes("\n")) return;
  event.preventDefault();
  // The transport's buttons would take the key for a change of transport.
  event.stopPropagation();
  fields[at + step]?.focus();
}
