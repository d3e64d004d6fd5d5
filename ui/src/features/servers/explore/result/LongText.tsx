import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../../../components/Button";

const PAGE_CHARACTERS = 10_000;
/** How far a page may run on to end with a whole line. */
const LINE_REACH = 500;

function startOfPage(text: string, page: number): number {
  const at = page * PAGE_CHARACTERS;
  if (page === 0 || at >= text.length) return at;
  const lineEnd = text.slice(at, Math.min(at + LINE_REACH, text.length - 1)).indexOf("\n");
  if (lineEnd >= 0) return at + lineEnd + 1;
  const splitsPair = (text.codePointAt(at - 1) ?? 0) > 0xffff;
  return splitsPair ? at + 1 : at;
}

/** Text of any length, a page at a time: laying out megabytes would freeze the window. */
export function LongText({ text, isProse }: { text: string; isProse?: boolean }) {
  const [wanted, setPage] = useState(0);
  const last = Math.max(Math.ceil(text.length / PAGE_CHARACTERS) - 1, 0);
  const page = Math.min(wanted, last);
  const shown = text.slice(startOfPage(text, page), startOfPage(text, page + 1));
  return (
    <div className="long-text">
      {last > 0 && (
        <div className="pager hint">
          <IconButton icon={ChevronsLeft} label="First page" onClick={() => setPage(0)} />
          <IconButton icon={ChevronLeft} label="Previous page" onClick={() => setPage(Math.max(page - 1, 0))} />
          <span role="status">
            Page {(page + 1).toLocaleString()} of {(last + 1).toLocaleString()}
          </span>
          <IconButton icon={ChevronRight} label="Next page" onClick={() => setPage(page + 1)} />
          <IconButton icon={ChevronsRight} label="Last page" onClick={() => setPage(last)} />
        </div>
      )}
      {isProse ? <p className="selectable">{shown}</p> : <pre className="selectable">{shown}</pre>}
    </div>
  );
}
