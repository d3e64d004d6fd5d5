import { Switch } from "radix-ui";
import type { Action, Server } from "../../api/generated";
import { focusList, Row } from "../../components/List";
import { StatusLine } from "./StatusLine";

type Props = { server: Server; selected: boolean; onSelect: () => void; run: (action: Action) => void };

export function ServerRow({ server, selected, onSelect, run }: Props) {
  const toggle = server.active ? "disable" : "enable";
  const control = (
    <Switch.Root
      className="switch"
      aria-label={server.name}
      checked={server.active}
      disabled={!server.actions.includes(toggle)}
      // Space on the row does the same, so Tab need not stop here.
      tabIndex={-1}
      onCheckedChange={() => {
        onSelect();
        focusList();
        run(toggle);
      }}
    >
      <Switch.Thumb />
    </Switch.Root>
  );
  return (
    <Row selected={selected} onSelect={onSelect} end={control}>
      <strong className="server-name one-line">{server.name}</strong>
      <StatusLine status={server.status} />
    </Row>
  );
}
