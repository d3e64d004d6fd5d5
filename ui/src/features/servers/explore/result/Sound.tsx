import { useState } from "react";

/** The system's decoders get no bytes until the user presses play. */
export function Sound({ base64, type }: { base64: string; type: string }) {
  const [hasFailed, setFailed] = useState(false);
  if (hasFailed) return <p className="muted">This system cannot play this sound.</p>;
  return (
    // biome-ignore lint/a11y/useMediaCaption: MCP has none to give.
    <audio
      controls
      preload="none"
      aria-label="A sound from the server"
      src={`data:${/^audio\/[\w.+-]+/.exec(type)?.[0] ?? ""};base64,${base64}`}
      onError={() => setFailed(true)}
    />
  );
}
