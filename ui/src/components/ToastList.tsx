import { CircleX, X } from "lucide-react";
import { Toast } from "radix-ui";
import type { Message } from "./Toasts";

const SHOWN_FOR_MS = 12_000;

type Props = {
  shown: (Message & { id: number })[];
  dismiss: (message: Message) => void;
  undo: (message: Message) => void;
};

export function ToastList({ shown, dismiss, undo }: Props) {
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
