import { Download } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAsk } from "../../api/hooks";
import { useActions } from "../../app/actions";
import { showView } from "../../app/errands";
import { Button } from "../../components/Button";
import { Empty } from "../../components/Empty";
import { withKey } from "../../components/Keys";
import { ImportDialog } from "./ImportDialog";
import { count, listed } from "./words";

type Props = { onAdd: () => void; extra: ReactNode; children: ReactNode };

/** Offers the servers that other apps have. Its children show while there are none. */
export function FirstRun({ onAdd, extra, children }: Props) {
  const found = useAsk("PreviewImport", { source: { type: "all_apps" } }).reply?.servers ?? [];
  const [isImporting, setImporting] = useState(false);
  const open = () => setImporting(true);
  useActions({ importServers: open });
  const holders = listed(new Set(found.flatMap(({ from }) => from)));

  return (
    <>
      {found.length === 0 ? (
        children
      ) : (
        <Empty
          icon={Download}
          title={`Bring in your ${found.length === 1 ? "server" : `${found.length} servers`}`}
          text={`Patchbay found ${count(found.length, "server")} in ${holders}. You see a preview first, and no app’s file changes.`}
        >
          <Button variant="primary" title={withKey("Import servers", "importServers")} onClick={open}>
            Import…
          </Button>
          <Button onClick={onAdd}>Add a server</Button>
          {extra}
        </Empty>
      )}

      {isImporting && (
        // Connecting the apps is the next step.
        <ImportDialog onImported={() => showView("apps")} onClose={() => setImporting(false)} />
      )}
    </>
  );
}
