import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

type Props = { icon: LucideIcon; title: string; text: ReactNode; children?: ReactNode };

/** Fills a pane that has nothing to show, and says what to do next. */
export function Empty({ icon: Icon, title, text, children }: Props) {
  return (
    <div className="empty">
      <div className="empty-icon">
        <Icon />
      </div>
      <h2>{title}</h2>
      <p className="muted selectable">{text}</p>
      {children && <div className="buttons">{children}</div>}
    </div>
  );
}

/** Appears only if the wait is long enough to notice. */
export function Loading({ text }: { text: string }) {
  return (
    <div className="loading muted" role="status">
      <LoaderCircle className="spin" /> {text}
    </div>
  );
}
