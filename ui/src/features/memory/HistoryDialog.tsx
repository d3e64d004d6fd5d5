import { useAsk } from "../../api/hooks";
import { Dialog } from "../../components/Dialog";
import { Loading } from "../../components/Empty";
import { Notice } from "../../components/Notice";
import { Scrolling } from "../../components/Scrolling";
import { dateAndTime } from "../../components/time";
import type { Entry } from "./entries";
import { NoteText } from "./NoteText";

type Props = { note: Entry; onFollow: (target: string) => void; onClose: () => void };

export function HistoryDialog({ note: { source, id, title }, onFollow, onClose }: Props) {
  const { reply: revisions, error } = useAsk("NoteHistory", { source, id });
  return (
    <Dialog title={`History of “${title}”`} description={`As ${source} has kept it.`} onClose={onClose}>
      <Scrolling className="dialog-body" data-dialog-focus>
        {error && (
          <Notice tone="danger" title="The history cannot be read">
            {error.message}
          </Notice>
        )}
        {!revisions && !error && <Loading text="Reading the history…" />}
        {revisions?.length === 0 && <p className="muted">This note has no earlier versions.</p>}
        {revisions?.map(({ date, text }, at) => (
          // biome-ignore lint/suspicious/noArrayIndexKey: revisions have no ids, and the list never changes.
          <section key={at} className="revision">
            {date !== null && <h3 className="hint">{dateAndTime(date)}</h3>}
            <NoteText text={text} onFollow={onFollow} />
          </section>
        ))}
      </Scrolling>
    </Dialog>
  );
}
