import { Wrench } from "lucide-react";
import { useMemo } from "react";
import type { Server, ToolSwitch } from "../../../api/generated";
import { useAsk } from "../../../api/hooks";
import { ask } from "../../../api/shell";
import { Switch } from "../../../components/Field";
import { report } from "../../../components/Toasts";
import { Catalog } from "./Catalog";
import { ToolRunner } from "./ToolRunner";
import { useListing } from "./useListing";

export default function Tools({ server }: { server: Server }) {
  const { reply, error, retry } = useListing("SummarizeTools", server);
  const tools = useMemo(() => reply?.map((tool) => ({ ...tool, id: tool.name, tag: tool.mark })), [reply]);
  const revision = `${server.tools_revision} ${JSON.stringify(server.options)}`;
  const switches = useAsk("ListToolSwitches", { name: server.name }, revision).reply;
  const switchOf = useMemo(() => new Map(switches?.map((it) => [it.name, it])), [switches]);

  return (
    <Catalog
      server={server.name}
      what="tools"
      icon={Wrench}
      items={tools}
      error={error}
      onRetry={retry}
      hint="Open a tool to run it. Agents get those that are switched on, and each takes some of their context."
      end={({ name }, tabIndex) =>
        switches && <ForAgents server={server.name} toolSwitch={switchOf.get(name)} tabIndex={tabIndex} />
      }
    >
      {(tool) => <ToolRunner server={server} tool={tool} />}
    </Catalog>
  );
}

type ForAgentsProps = { server: string; toolSwitch: ToolSwitch | undefined; tabIndex: number };

function ForAgents({ server, toolSwitch, tabIndex }: ForAgentsProps) {
  if (!toolSwitch) return <span className="for-agents hint">For the server’s app only</span>;
  const { name, on, tokens } = toolSwitch;
  return (
    <span className="for-agents">
      <span className="hint">≈ {tokens.toLocaleString()} tokens</span>
      <Switch
        aria-label={`Offer ${name} to agents`}
        tabIndex={tabIndex}
        checked={on}
        onCheckedChange={(on) => ask("SetToolSwitch", { name: server, tool: name, on }).catch(report)}
      />
    </span>
  );
}
