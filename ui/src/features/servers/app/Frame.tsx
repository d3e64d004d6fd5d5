import { Maximize2, Minimize2, X } from "lucide-react";
import { useRef } from "react";
import type { AppPage } from "../../../api/generated";
import { IconButton } from "../../../components/Button";
import type { Call } from ".";
import { Consent, useQuestions } from "./Consent";
import { useView } from "./useView";

type Props = { call: Call; page: AppPage; onClosed: () => void };

/** The view, inside a border and under a heading that it cannot draw over. */
export function Frame({ call, page, onClosed }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  const { asked, askUser } = useQuestions();
  const view = useView(frame, { call, page, askUser, onClosed });
  const isExpanded = view.mode === "fullscreen";
  const title = `View from ${call.server}`;

  return (
    <section className="app-view" aria-label={title} data-expanded={isExpanded} data-ready={view.isReady}>
      <header>
        <span className="grow one-line hint">{title}</span>
        {(view.canExpand || isExpanded) && (
          <IconButton
            icon={isExpanded ? Minimize2 : Maximize2}
            label={isExpanded ? "Shrink the view" : "Expand the view"}
            onClick={() => view.setMode(isExpanded ? "inline" : "fullscreen")}
          />
        )}
        <IconButton icon={X} label="Close the view" onClick={view.close} />
      </header>
      {asked && <Consent key={asked.id} {...asked} />}
      {/* Without allow-same-origin it has no origin, which Tauri's IPC and this page both refuse. */}
      <iframe ref={frame} title={title} sandbox="allow-scripts allow-forms" height={view.height} />
      {page.refused.length > 0 && (
        <details>
          <summary className="hint">Addresses that Patchbay does not let it use ({page.refused.length})</summary>
          <pre className="selectable">{page.refused.join("\n")}</pre>
        </details>
      )}
      {view.notes.length > 0 && (
        <details>
          <summary className="hint">Messages from the view ({view.notes.length})</summary>
          <pre className="selectable">{view.notes.join("\n")}</pre>
        </details>
      )}
    </section>
  );
}
