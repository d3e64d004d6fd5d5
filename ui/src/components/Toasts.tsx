import { CircleX, X } from "lucide-react";
import { Toast } from "radix-ui";
import { useEffect, useState } from "react";
import { asError } from "../api/shell";
import { useActions } from "../app/actions";

type Message = { text: string; isError?: boolean; undo?: () => void };

const MOST_SHOWN = 3;
const MOST_UNDOABLE = 20;
const SHOWN_FOR_MS = 12_000;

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

  return (
    <Toast.Provider>
      {shown.map((message) => (
        <Toast.Root
          key={message.id}
          className="toast"
          duration={message.isError ? Number.POSITIVE_INFINITY : SHOWN_FOR_MS}
          onOpenChange={() => dismiss(message)}
        >
          {message.isError && <CircleX className="danger" />}
          <Toast.Description className="grow selectable">{message.text}</Toast.Description>
          {message.undo && (
            <Toast.Action className="button plain" altText="Press u to undo" onClick={() => undo(message)}>
              Undo
            </Toast.Action>
          )}
          <Toast.Close className="button square quiet" aria-label="Dismiss">
            <X />
          </Toast.Close>
        </Toast.Root>
      ))}
      <Toast.Viewport className="toasts" />
    </Toast.Provider>
  );
}
