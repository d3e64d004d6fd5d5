import { useCallback, useSyncExternalStore } from "react";
import { savePreference } from "./shell";

declare global {
  interface Window {
    /** Set by the shell before this page's code runs. */
    savedPreferences: Record<string, unknown>;
  }
}

const listeners = new Set<() => void>();

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function setPreference(key: string, value: string): void {
  window.savedPreferences[key] = value;
  for (const listener of listeners) listener();
  void savePreference(key, value);
}

/** Like `useState`, but shared by all who use the key and kept between launches. */
export function usePreference(key: string, fallback = ""): [string, (value: string) => void] {
  const value = useSyncExternalStore(subscribe, () => window.savedPreferences[key]);
  const set = useCallback((next: string) => setPreference(key, next), [key]);
  return [typeof value === "string" ? value : fallback, set];
}
