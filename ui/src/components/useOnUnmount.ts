import { useEffect, useEffectEvent } from "react";

/** For typing that would be lost: a key or the tray can show another view at any time, and no event tells a field. */
export function useOnUnmount(run: () => void): void {
  const runLatest = useEffectEvent(run);
  useEffect(() => () => runLatest(), []);
}
