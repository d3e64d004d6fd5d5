import { useState } from "react";
import type { VersionDetail } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { Diff } from "../../../components/Diff";
import { Notice } from "../../../components/Notice";
import { Segmented } from "../../../components/Segmented";

const COMPARISONS = { change: "What changed", restoring: "What a restore changes" };
const STANDINGS = { missing: "is missing now", different: "is different now" };

type Props = { detail: VersionDetail; onRestore: (name: string) => void };

export function VersionPane({ detail: { version, problem, change, restoring, servers }, onRestore }: Props) {
  const [comparison, compare] = useState<keyof typeof COMPARISONS>("change");
  const restorable = servers.flatMap(({ name, now }) => (now === "same" ? [] : { name, standing: STANDINGS[now] }));
  const shown = comparison === "restoring" && restoring ? "restoring" : "change";
  return (
    <>
      <header>
        <h3>Version {version.id}</h3>
        {restoring ? (
          <Segmented label="Difference" value={comparison} options={COMPARISONS} onChange={compare} />
        ) : (
          <span className="muted">The configuration as it is now</span>
        )}
      </header>
      {problem && (
        <Notice tone="warning" title="This version does not parse">
          {problem}
        </Notice>
      )}
      {restorable.length > 0 && (
        <ul className="history-servers" aria-label="Servers to restore">
          {restorable.map(({ name, standing }) => (
            <li key={name}>
              <strong className="one-line" title={name}>
                {name}
              </strong>
              <span className="muted">{standing}</span>
              <Button aria-label={`Restore ${name}`} onClick={() => onRestore(name)}>
                Restore
              </Button>
            </li>
          ))}
        </ul>
      )}
      <Diff diff={shown === "restoring" && restoring ? restoring : change} label={COMPARISONS[shown]} />
    </>
  );
}
