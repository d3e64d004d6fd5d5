import { useAsk } from "../../api/hooks";
import { Dialog } from "../../components/Dialog";
import { Loading } from "../../components/Empty";
import { Notice } from "../../components/Notice";
import type { Entry } from "./entries";
import { NoteText } from "./NoteText";

export function HistoryDialog({ note: { source, id, title }, onClose }: { note: Entry; onClose: () => void }) {
  const { reply: revisions, error } = useAsk("NoteHistory", { source, id });
  return (
    <Dialog title={`History of ${title}`} description={`As ${source} has kept it.`} onClose={onClose}>
      <div className="dialog-body">
        {error && (
          <Notice tone="danger" title="The history cannot be read">
            {error.message}
          </Notice>
        )}
        {!revisions && !error && <Loading text="Reading the history…" />}
        {revisions?.length === 0 && <p className="muted">This note has no earlier versions.</p>}
        {revisions?.map(({ date, text }, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: revisions have no ids, and the list never changes.
          <section key={at} className="inset">
            {date !== null && (
              <h3 className="hint">
                {new Date(date).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" })}
              </h3>
            )}
            <NoteText text={text} />
          </section>
        ))}
      </div>
    </Dialog>
  );
}
