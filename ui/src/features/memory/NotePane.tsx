import { ArchiveRestore, ArrowLeft, History, Pencil, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { flushSync } from "react-dom";
import type { HubError, Note, Source } from "../../api/generated";
import { ask } from "../../api/shell";
import { useActions } from "../../app/actions";
import { Button, CopyButton, IconButton } from "../../components/Button";
import { withKey } from "../../components/Keys";
import { Detail } from "../../components/List";
import { type MenuItem, MoreMenu } from "../../components/Menu";
import { Notice } from "../../components/Notice";
import { Scrolling } from "../../components/Scrolling";
import { type Entry, origin, textOf, unread } from "./entries";
import { HistoryDialog } from "./HistoryDialog";
import { NoteText } from "./NoteText";

/** Walking down the list must not spend a service's requests on every row passed. */
const SERVER_PAUSE_MS = 250;

type Props = {
  entry: Entry;
  sources: Source[];
  /** Changes when a note was saved. */
  revision: number;
  onTag: (tag: string) => void;
  onEdit: (source: string, note: Note) => void;
  onTrash: (note: Entry) => void;
  onRestore: (note: Entry) => void;
};

/** The selected note, or the last of those reached from it by links. */
export function NotePane({ entry: selected, ...props }: Props) {
  const [trail, setTrail] = useState<Entry[]>([]);
  const entry = trail.at(-1) ?? selected;
  function go(next: Entry[]) {
    flushSync(() => setTrail(next));
    // The link or button that had the focus has gone with its note.
    document.querySelector<HTMLElement>(".note-body")?.focus();
  }
  return (
    <Reader
      key={trail.length}
      entry={entry}
      onFollow={(target) => go([...trail, unread(entry.source, target)])}
      onBack={trail.length > 0 ? () => go(trail.slice(0, -1)) : undefined}
      {...props}
      onTrash={(note) => {
        setTrail(trail.slice(0, -1));
        props.onTrash(note);
      }}
    />
  );
}

function useNote({ source, id, date, readable }: Entry, pause: number, revision: number) {
  const [read, setRead] = useState<{ note?: Note; error?: HubError }>({});
  // biome-ignore lint/correctness/useExhaustiveDependencies: a new date or revision means new content.
  useEffect(() => {
    if (!readable) return;
    const controller = new AbortController();
    const timer = setTimeout(() => {
      ask("ReadNote", { source, id }, { signal: controller.signal }).then(
        (note) => setRead({ note }),
        (error: HubError) => setRead({ error }),
      );
    }, pause);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [source, id, readable, pause, date, revision]);
  return read;
}

type ReaderProps = Props & { onFollow: (target: string) => void; onBack?: () => void };

function Reader({ entry, sources, revision, onTag, onEdit, onTrash, onRestore, onFollow, onBack }: ReaderProps) {
  const source = sources.find(({ name }) => name === entry.source);
  const { note, error } = useNote(entry, source?.kind === "server" && !onBack ? SERVER_PAUSE_MS : 0, revision);
  const [showsHistory, setShowsHistory] = useState(false);
  const shown = {
    ...entry,
    ...note,
    title: note?.title || entry.title,
    date: note?.date ?? entry.date,
    place: entry.place ?? note?.place ?? null,
  };
  const text = note?.body ?? entry.text;

  const edit = note?.editable ? () => onEdit(entry.source, note) : undefined;
  const trash = note && source?.can.trash && !entry.trashed ? () => onTrash(shown) : undefined;
  useActions({ editNote: edit, trashNote: trash, previousNote: onBack });
  const rare: MenuItem[] = [];
  if (note && source?.can.history) rare.push({ label: "History", icon: History, run: () => setShowsHistory(true) });
  if (trash) rare.push({ label: "Move to trash", icon: Trash2, isDestructive: true, run: trash });

  const buttons = (
    <>
      {onBack && (
        <IconButton
          icon={ArrowLeft}
          variant="plain"
          label="Back"
          title={withKey("Back", "previousNote")}
          onClick={onBack}
        />
      )}
      {text !== null && <CopyButton text={text} />}
      {entry.trashed && (
        <Button icon={ArchiveRestore} onClick={() => onRestore(entry)}>
          Restore
        </Button>
      )}
      {edit && (
        <Button icon={Pencil} title={withKey("Edit", "editNote")} onClick={edit}>
          Edit
        </Button>
      )}
      {rare.length > 0 && <MoreMenu items={rare} />}
    </>
  );
  const subtitle = (
    <span className="one-line" title={source?.kind === "server" ? undefined : shown.id}>
      {origin(sources, shown)}
    </span>
  );

  return (
    <Detail title={shown.title} subtitle={subtitle} buttons={buttons}>
      <Scrolling className="detail-body note-body">
        <div className="note-tags">
          {shown.tags.map((tag) => (
            <button
              key={tag}
              type="button"
              className="chip"
              title="Only notes with this tag"
              onClick={() => onTag(tag)}
            >
              <span className="one-line">{tag}</span>
            </button>
          ))}
        </div>
        {error && (
          <Notice tone="danger" title="The note cannot be opened">
            {error.message}
          </Notice>
        )}
        {text === null ? (
          <p className="markdown muted">{textOf(entry.snippet)}</p>
        ) : (
          <NoteText text={text} words={entry.matches} onFollow={onFollow} />
        )}
      </Scrolling>
      {showsHistory && <HistoryDialog note={shown} onFollow={onFollow} onClose={() => setShowsHistory(false)} />}
    </Detail>
  );
}
