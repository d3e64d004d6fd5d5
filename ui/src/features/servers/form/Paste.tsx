import { ClipboardPaste, X } from "lucide-react";
import { useState } from "react";
import type { Draft, HubError } from "../../../api/generated";
import { ask } from "../../../api/shell";
import { Button } from "../../../components/Button";
import { FieldError } from "../../../components/Field";
import { GrowingText } from "../../../components/GrowingText";

const LABEL = "Paste a command line, a URL or JSON";

/** Reads a paste at once, and typed text on Enter. */
export function PasteBox({ onRead }: { onRead: (drafts: Draft[]) => void }) {
  const [text, setText] = useState("");
  const [error, setError] = useState<HubError>();

  function read(text: string) {
    ask("ReadPasted", { text }).then((drafts) => {
      setText("");
      onRead(drafts);
    }, setError);
  }

  return (
    <div className="field">
      <div className="paste field-line">
        <ClipboardPaste />
        <GrowingText
          data-dialog-focus
          aria-label={LABEL}
          placeholder={`${LABEL}, or fill in the fields below`}
          value={text}
          onChange={(next, isPasted) => {
            setText(next);
            setError(undefined);
            if (isPasted) read(next);
          }}
          onEnter={() => read(text)}
        />
        {text && <Button onClick={() => read(text)}>Fill in</Button>}
      </div>
      <FieldError message={error?.message} />
    </div>
  );
}

type Props = { drafts: Draft[]; index: number; onChange: (drafts: Draft[], index: number) => void };

/** The servers of one paste: pick one to check it, or leave it out. */
export function PastedServers({ drafts, index, onChange }: Props) {
  return (
    <ul className="pasted" aria-label="Pasted servers">
      {drafts.map(({ name }, at) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: names are being edited, and may repeat.
        <li key={at} data-selected={at === index}>
          <button type="button" className="one-line" aria-current={at === index} onClick={() => onChange(drafts, at)}>
            {name || "Unnamed"}
          </button>
          <button type="button" aria-label={`Leave out ${name}`} onClick={() => onChange(drafts.toSpliced(at, 1), 0)}>
            <X />
          </button>
        </li>
      ))}
    </ul>
  );
}
