// What one part of the window asks of a view that may not be mounted yet.

import { useEffect, useEffectEvent } from "react";
import { flushSync } from "react-dom";
import type { Action, Call, Draft } from "../api/generated";
import { setPreference } from "../api/preferences";
import { focusList } from "../components/List";
import type { Editing } from "../features/memory/NoteEditor";

/** By the id of the view that takes it. */
type Errands = {
  servers: { name: string; action?: Action } | { unsaved: { editing?: Draft; typed: Draft[] } };
  memory: { query: string } | { unsaved: Editing };
  activity: { server: string; call?: Call };
};

const waiting: Partial<Errands> = {};
const takers: Partial<Record<keyof Errands, () => void>> = {};

export function focusView(): void {
  const first = document.querySelector<HTMLElement>("[data-first-focus]");
  if (first) first.focus();
  else focusList();
}

export function showView(id: string): void {
  flushSync(() => setPreference("view", id));
  focusView();
}

/** Shows a view, and hands it the errand. */
export function sendErrand<V extends keyof Errands>(view: V, errand: Errands[V]): void {
  waiting[view] = errand;
  flushSync(() => takers[view]?.());
  showView(view);
}

export function useErrands<V extends keyof Errands>(view: V, run: (errand: Errands[V]) => void): void {
  const take = useEffectEvent(() => {
    const errand = waiting[view];
    delete waiting[view];
    if (errand) run(errand as Errands[V]);
  });
  useEffect(() => {
    takers[view] = () => take();
    take();
    return () => void delete takers[view];
  }, [view]);
}
