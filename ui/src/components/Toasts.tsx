import { useEffect, useState } from "react";
import { asError } from "../api/shell";
import { useActions } from "../app/actions";
import { deferred } from "../app/deferred";

const ToastList = deferred((code) => code.ToastList);

export type Message = { text: string; isError?: boolean; undo?: () => void };

const MOST_SHOWN = 3;
const MOST_UNDOABLE = 20;

let receive: ((message: Message) => void) | undefined;

export function toast(text: string, undo?: () => void): void {
  receive?.({ text, undo });
}

/** Shows a failure that has no better place, until the user dismisses it: `ask(…).catch(report)`. */
export function report(cause: unknown): void {
  receive?.({ text: asError(cause).message, isError: true });
}

export function Toasts() {
  const [shown, setShown] = useState<(Message & { id: number })[]>([]);
  // The key still undoes after the toast has gone, for a removal that is noticed late.
  const [undoable, setUndoable] = useState<Message[]>([]);
  useEffect(() => {
    let lastId = 0;
    receive = (message) => {
      const added = { ...message, id: ++lastId };
      setShown((shown) => [...shown.filter(({ text }) => text !== added.text), added].slice(-MOST_SHOWN));
      if (added.undo) setUndoable((undoable) => [...undoable, added].slice(-MOST_UNDOABLE));
    };
  }, []);

  const dismiss = (message: Message) => setShown((shown) => shown.filter((other) => other !== message));
  function undo(message: Message) {
    dismiss(message);
    setUndoable((undoable) => undoable.filter((other) => other !== message));
    message.undo?.();
  }
  const latest = undoable.at(-1);
  useActions({ undo: latest && (() => undo(latest)) });

  return <ToastList shown={shown} dismiss={dismiss} undo={undo} />;
}
