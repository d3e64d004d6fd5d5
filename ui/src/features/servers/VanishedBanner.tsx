import { RotateCcw } from "lucide-react";
import { useHubState } from "../../api/hooks";
import { ask } from "../../api/shell";
import { Button } from "../../components/Button";
import { Banner } from "../../components/Notice";
import { report, toast } from "../../components/Toasts";

export function VanishedBanner() {
  const { vanished } = useHubState();
  if (!vanished) return null;
  const { names, message } = vanished;
  const restore = () => ask("RestoreServers", { names, from: null }).then(({ message }) => toast(message), report);
  const actions = (
    <>
      <Button variant="primary" icon={RotateCcw} onClick={restore}>
        {names.length === 1 ? "Restore it" : "Restore them"}
      </Button>
      <Button title="They stay in the history" onClick={() => ask("DismissVanished", { names }).catch(report)}>
        Dismiss
      </Button>
    </>
  );
  const title = names.length === 1 ? "A server has vanished" : `${names.length} servers have vanished`;
  return (
    <Banner tone="warning" title={title} actions={actions}>
      {message}
    </Banner>
  );
}
