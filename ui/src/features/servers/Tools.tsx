import { ChevronRight, Wrench } from "lucide-react";
import { Switch } from "radix-ui";
import { useState } from "react";
import type { Server, ToolSwitch } from "../../api/generated";
import { useAsk } from "../../api/hooks";
import { ask } from "../../api/shell";
import { Empty, Loading } from "../../components/Empty";
import { verbatim } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { report } from "../../components/Toasts";
import { readTool, type Tool } from "./tool";

/** A shorter list is taken in at a glance. */
const FILTER_FROM = 8;

export function Tools({ server }: { server: Server }) {
  const { reply, error } = useAsk("ListTools", { name: server.name }, server.tools_revision);
  const revision = `${server.tools_revision} ${JSON.stringify(server.options)}`;
  const switches = useAsk("ListToolSwitches", { name: server.name }, revision).reply;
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

  const switchOf = new Map(switches?.map((it) => [it.name, it]));
  const wanted = filter.trim().toLowerCase();
  const shown = reply.map(readTool).filter((tool) => `${tool.name} ${tool.description}`.toLowerCase().includes(wanted));
  return (
    <div className="tools">
      <p className="hint">Agents get the tools that are switched on, and each takes some of their context.</p>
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
        <div key={tool.name} className="tool-row">
          <ToolRow tool={tool} />
          {switches && <ForAgents server={server.name} toolSwitch={switchOf.get(tool.name)} />}
        </div>
      ))}
      {shown.length === 0 && <p className="muted">No tool’s name or description has “{filter}”.</p>}
    </div>
  );
}

function ForAgents({ server, toolSwitch }: { server: string; toolSwitch: ToolSwitch | undefined }) {
  if (!toolSwitch) return <span className="for-agents hint">For the server’s app only</span>;
  const { name, on, tokens } = toolSwitch;
  return (
    <span className="for-agents">
      <span className="hint">≈ {tokens.toLocaleString()} tokens</span>
      <Switch.Root
        className="switch"
        aria-label={`Offer ${name} to agents`}
        checked={on}
        onCheckedChange={(on) => ask("SetToolSwitch", { name: server, tool: name, on }).catch(report)}
      >
        <Switch.Thumb />
      </Switch.Root>
    </span>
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
