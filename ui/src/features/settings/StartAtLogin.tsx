import { useEffect, useId, useState } from "react";
import { asError, setStartAtLogin, startsAtLogin } from "../../api/shell";
import { FieldError, Switch } from "../../components/Field";
import { LabelledRow } from "../../components/SettingRow";

export function StartAtLogin() {
  const id = useId();
  const [isOn, setOn] = useState<boolean>();
  const [error, setError] = useState<string>();
  useEffect(() => {
    startsAtLogin().then(setOn, (cause) => setError(asError(cause).message));
  }, []);

  async function change(on: boolean) {
    try {
      await setStartAtLogin(on);
      setOn(on);
      setError(undefined);
    } catch (cause) {
      setError(asError(cause).message);
    }
  }

  const help = "Opens Patchbay in the tray, with no window, and connects your servers.";
  return (
    <LabelledRow label="Start at login" help={help} id={id} note={<FieldError message={error} />}>
      <Switch id={id} checked={isOn ?? false} disabled={isOn === undefined} onCheckedChange={change} />
    </LabelledRow>
  );
}
