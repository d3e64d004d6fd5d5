import { ChevronRight } from "lucide-react";
import type { Action, Failure, Server } from "../../api/generated";
import { useHubState } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Notice } from "../../components/Notice";
import { Scrolling } from "../../components/Scrolling";
import { SettingRow } from "../../components/SettingRow";
import { RecentCalls, UsageFigures, useUsage } from "../activity/ServerUsage";
import { actionLooks } from "./actionLooks";

type Props = { server: Server; run: (action: Action) => void };

export function Overview({ server, run }: Props) {
  const warnings = useHubState().warnings.filter((warning) => warning.server === server.name && !warning.repairable);
  const usage = useUsage(server.name);
  return (
    <div className="overview">
      {server.failure && <FailureCard server={server} failure={server.failure} run={run} />}
      {warnings.map(({ message }) => (
        <Notice key={message} tone="warning" title="Worth a look">
          {message}
        </Notice>
      ))}
      {(server.status.state === "ready" || Boolean(usage?.calls)) && <UsageFigures name={server.name} usage={usage} />}
      <dl className="facts">
        {server.facts.map(({ label, value, code }) => (
          <div key={`${label} ${value}`}>
            <dt className="muted">{label}</dt>
            <dd className={code ? "selectable code" : "selectable"}>{value}</dd>
          </div>
        ))}
      </dl>
      <RecentCalls name={server.name} usage={usage} />
      {[...new Set(server.options.map(({ group }) => group))].map((group) => (
        <details key={group} className="options">
          <summary>
            <ChevronRight /> {group} options
          </summary>
          {server.options.map((option) => option.group === group && <SettingRow key={option.key} setting={option} />)}
        </details>
      ))}
    </div>
  );
}

function FailureCard({ server, failure: { reason, advice, evidence, fix }, run }: Props & { failure: Failure }) {
  const { label, icon } = actionLooks[fix];
  const button = (
    <Button variant="primary" icon={icon} onClick={() => run(fix)}>
      {label}
    </Button>
  );
  return (
    <Notice tone={server.status.state === "failed" ? "danger" : "warning"} title={reason} actions={button}>
      <p>{advice}</p>
      {evidence.length > 0 && (
        <Scrolling className="inset evidence">
          <pre>{evidence.join("\n")}</pre>
        </Scrolling>
      )}
    </Notice>
  );
}
