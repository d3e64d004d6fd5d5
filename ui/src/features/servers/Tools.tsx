import { ChevronRight, Wrench } from "lucide-react";
import { useState } from "react";
import type { Server } from "../../api/generated";
import { useAsk } from "../../api/hooks";
import { Empty, Loading } from "../../components/Empty";
import { verbatim } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { readTool, type Tool } from "./tool";

/** A shorter list is taken in at a glance. */
const FILTER_FROM = 8;

export function Tools({ server }: { server: Server }) {
  const { reply, error } = useAsk("ListTools", { name: server.name }, server.tools_revision);
  const [filter, setFilter] = useState("");

  if (!reply && error) {
    return (
      <Notice tone="danger" title="The tools could not be listed">
        {error.message}
      </Notice>
    );
  }
  if (!reply) return <Loading text="Listing the tools…" />;
  if (reply.length === 0) {
    return <Empty icon={Wrench} title="No tools" text="The server is connected, but offers none." />;
  }

  const wanted = filter.trim().toLowerCase();
  const shown = reply.map(readTool).filter((tool) => `${tool.name} ${tool.description}`.toLowerCase().includes(wanted));
  return (
    <div className="tools">
      {(reply.length >= FILTER_FROM || filter) && (
        <input
          className="input"
          aria-label="Filter tools"
          placeholder="Filter tools"
          value={filter}
          onChange={(event) => setFilter(event.target.value)}
          {...verbatim}
        />
      )}
      {shown.map((tool) => (
        <ToolRow key={tool.name} tool={tool} />
      ))}
      {shown.length === 0 && <p className="muted">No tool’s name or description has “{filter}”.</p>}
    </div>
  );
}

function ToolRow({ tool }: { tool: Tool }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="tool" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight />
        <code className="one-line">{tool.name}</code>
        {tool.hint && (
          <span className="tag" title="As the server describes it">
            {tool.hint}
          </span>
        )}
        {!open && <span className="tool-summary muted one-line">{tool.description}</span>}
      </summary>
      {open && (
        <div className="tool-body selectable">
          <p className="muted">{tool.description}</p>
          <dl className="inset">
            {tool.parameters.map(({ name, type, required, description }) => (
              <div key={name}>
                <dt>
                  <code>{name}</code>{" "}
                  <span className="hint">{[type, required && "required"].filter(Boolean).join(" · ")}</span>
                </dt>
                <dd className="muted">{description}</dd>
              </div>
            ))}
            {tool.parameters.length === 0 && <div className="muted">No named arguments.</div>}
          </dl>
        </div>
      )}
    </details>
  );
}
