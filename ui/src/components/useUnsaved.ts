import { useRef } from "react";
import { toast } from "./Toasts";
import { useOnUnmount } from "./useOnUnmount";

/** Offers to `reopen` a form that goes while `typed` differs from `saved`. Returns what to call once it is saved. */
export function useUnsaved<T>(typed: T, saved: T, reopen: () => void): () => void {
  const isSaved = useRef(false);
  useOnUnmount(() => {
    if (!isSaved.current && JSON.stringify(typed) !== JSON.stringify(saved)) toast("Closed without saving.", reopen);
  });
  return () => {
    isSaved.current = true;
  };
}
