import { Switch } from "radix-ui";
import { memo } from "react";
import type { Server } from "../../api/generated";
import { ask } from "../../api/shell";
import { focusList, Row } from "../../components/List";
import { report } from "../../components/Toasts";
import { StatusLine } from "./StatusLine";

type Props = { server: Server; selected: boolean; onSelect: (name: string) => void };

/** Memoised, so that moving through a long list redraws two rows and not all. */
export const ServerRow = memo(({ server: { name, active, actions, status }, selected, onSelect }: Props) => {
  const control = (
    <Switch.Root
      className="switch"
      aria-label={name}
      checked={active}
      disabled={!actions.includes(active ? "disable" : "enable")}
      // Space on the row does the same, so Tab need not stop here.
      tabIndex={-1}
      onCheckedChange={(active) => {
        onSelect(name);
        focusList();
        ask("SetActive", { name, active }).catch(report);
      }}
    >
      <Switch.Thumb />
    </Switch.Root>
  );
  return (
    <Row selected={selected} onSelect={() => onSelect(name)} end={control}>
      <strong className="server-name one-line">{name}</strong>
      <StatusLine status={status} />
    </Row>
  );
});
