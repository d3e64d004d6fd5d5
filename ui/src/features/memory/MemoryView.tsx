import { Archive, Library, Tag, Trash2 } from "lucide-react";
import { useState } from "react";
import type { Source } from "../../api/generated";
import { ask } from "../../api/shell";
import { useActions } from "../../app/actions";
import { useErrands } from "../../app/errands";
import { KeyHints } from "../../components/Keys";
import { List } from "../../components/List";
import { MoreMenu } from "../../components/Menu";
import { report, toast } from "../../components/Toasts";
import { SignInDialog } from "../servers/SignInDialog";
import { type Entry, entriesOf, keyOf, labelOf, withFilter } from "./entries";
import { HitRow } from "./HitRow";
import { NoHits } from "./NoHits";
import { type Editing, NoteEditor } from "./NoteEditor";
import { NotePane } from "./NotePane";
import { DepthProgress, SearchBar } from "./SearchBar";
import { SourceChips } from "./SourceChips";
import { SourcesDialog } from "./SourcesDialog";
import { useSearch } from "./useSearch";

const TAGS_OFFERED = 6;

type OpenDialog = { kind: "editor"; editing: Editing } | { kind: "sources" } | { kind: "sign-in"; name: string };

export function MemoryView() {
  const search = useSearch();
  const { results } = search;
  const [onlyName, setOnly] = useState<string>();
  const [chosen, setChosen] = useState<{ query?: string; key: string }>();
  const [dialog, setDialog] = useState<OpenDialog>();
  const [revision, setRevision] = useState(0);

  const sources = results?.sources ?? [];
  const only = sources.find(({ name, state }) => name === onlyName && state !== "excluded");
  const entries = results && !search.error ? entriesOf(results, only?.name) : [];
  const isCurrent = chosen?.query === results?.query;
  const selected = (isCurrent && entries.find((entry) => keyOf(entry) === chosen?.key)) || entries[0];
  const choose = (key: string) => setChosen({ query: results?.query, key });
  // A query's first hit is held on to, so that hits which join later do not take the selection.
  if (selected && !isCurrent && results?.query === search.query && search.query.trim()) choose(keyOf(selected));

  const close = () => setDialog(undefined);
  const edit = (editing: Editing) => setDialog({ kind: "editor", editing });
  const create = () => edit({ source: (only?.can.create ? only : sources[0])?.name ?? "local" });
  const showSources = () => setDialog({ kind: "sources" });
  const filter = (name: string, value: string) => search.submit(withFilter(search.query, name, value));
  useActions({ newNote: create });
  useErrands("memory", (errand) => {
    if ("unsaved" in errand) return edit(errand.unsaved);
    setOnly(undefined);
    search.submit(errand.query);
  });

  /** Folders are watched, but a server must be asked again. */
  const isServer = (name: string) => sources.some((source) => source.name === name && source.kind === "server");
  function refresh(source: string) {
    setRevision((revision) => revision + 1);
    if (isServer(source) || search.phase === "cancelled") search.refresh();
  }

  function saved({ note }: Editing, source: string, id: string | null) {
    close();
    refresh(source);
    if (note) return;
    if (id === null || isServer(source)) return toast(`Saved in ${labelOf(sources, source)}.`);
    search.type("");
    setOnly(undefined);
    setChosen({ query: "", key: keyOf({ source, id }) });
  }

  async function restore({ source, id, title }: Entry) {
    choose(keyOf({ source, id: await ask("RestoreNote", { source, id }) }));
    refresh(source);
    toast(`Restored “${title}”.`);
  }

  async function trash(note: Entry) {
    const at = entries.findIndex((entry) => keyOf(entry) === keyOf(note));
    const id = await ask("TrashNote", { source: note.source, id: note.id });
    const neighbour = entries[at + 1] ?? entries[at - 1];
    if (at >= 0 && neighbour) choose(keyOf(neighbour));
    refresh(note.source);
    toast(`Moved “${note.title}” to the trash.`, () => restore({ ...note, id }).catch(report));
  }

  function press({ name, state }: Source) {
    if (state === "needs_sign_in") setDialog({ kind: "sign-in", name });
    else if (state === "excluded") showSources();
    else setOnly(name === only?.name ? undefined : name);
  }

  const tags = [...new Set(entries.flatMap(({ tags }) => tags))].slice(0, TAGS_OFFERED);
  const menu = [
    { label: "Sources…", icon: Library, run: showSources },
    { label: "Archived notes", icon: Archive, run: () => filter("scope", "archived") },
    { label: "Trash", icon: Trash2, run: () => search.submit("scope:trash ") },
    ...tags.map((tag) => ({ label: `Tagged ${tag}`, icon: Tag, run: () => filter("tag", tag) })),
  ];

  return (
    <div className="split memory">
      {search.runner}
      <div className="list-pane">
        <SearchBar search={search} onNew={create} />
        <div className="source-bar">
          <div className="chips grow">
            <SourceChips sources={sources} only={only?.name} cancelled={search.phase === "cancelled"} onPress={press} />
          </div>
          <MoreMenu label="Sources and filters" items={menu} />
        </div>
        <List label="Hits" ids={entries.map(keyOf)} selected={selected && keyOf(selected)} onSelect={choose}>
          {entries.map((entry) => (
            <HitRow
              key={keyOf(entry)}
              entry={entry}
              sources={sources}
              selected={entry === selected}
              onSelect={() => choose(keyOf(entry))}
            />
          ))}
        </List>
        {!selected && <div className="grow" />}
        <DepthProgress search={search} />
        <KeyHints hints={{ search: "search", newNote: "new", editNote: "edit", trashNote: "trash" }} />
      </div>
      {selected ? (
        <NotePane
          key={keyOf(selected)}
          entry={selected}
          sources={sources}
          revision={revision}
          onTag={(tag) => filter("tag", tag)}
          onEdit={(source, note) => edit({ source, note })}
          onTrash={(note) => trash(note).catch(report)}
          onRestore={(note) => restore(note).catch(report)}
        />
      ) : (
        <NoHits search={search} only={only} onAll={() => setOnly(undefined)} onNew={create} onSources={showSources} />
      )}
      {dialog?.kind === "editor" && (
        <NoteEditor
          editing={dialog.editing}
          sources={sources}
          onSaved={(source, id) => saved(dialog.editing, source, id)}
          onClose={close}
        />
      )}
      {dialog?.kind === "sources" && <SourcesDialog sources={sources} onClose={close} />}
      {dialog?.kind === "sign-in" && <SignInDialog name={dialog.name} onClose={close} />}
    </div>
  );
}
