import { imageDimensionsFromData } from "image-dimensions";
import { useMemo, useState } from "react";
import { Button } from "../../../../components/Button";

export const SVG = "image/svg+xml";

/** A small file may unpack to gigabytes. */
const MOST_PIXELS = 64_000_000;
const REFUSAL = "The window cannot draw this image. It takes SVG, and PNG, JPEG, GIF and WebP of up to 64 megapixels.";

/** Undefined for an image that is broken or too large. A server's word for its type counts only for SVG. */
function addressOf(base64: string): string | undefined {
  try {
    const binary = atob(base64);
    const found = imageDimensionsFromData(new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at)));
    return found && found.width * found.height <= MOST_PIXELS ? `data:image/${found.type};base64,${base64}` : undefined;
  } catch {
    return undefined;
  }
}

export function Picture({ base64, type }: { base64: string; type: string }) {
  const isSvg = type.startsWith(SVG);
  const address = useMemo(() => (isSvg ? `data:${SVG};base64,${base64}` : addressOf(base64)), [base64, isSvg]);
  return <Figure address={address} waits={isSvg} />;
}

export function Drawing({ svg }: { svg: string }) {
  return <Figure address={`data:${SVG},${encodeURIComponent(svg)}`} waits />;
}

/** In an `img`, an SVG runs no script and loads nothing. Its cost cannot be told beforehand, so it waits for a click. */
function Figure({ address, waits }: { address: string | undefined; waits: boolean }) {
  const [caption, setCaption] = useState(address ? "" : REFUSAL);
  const [isAsked, setAsked] = useState(false);
  if (waits && !isAsked) return <Button onClick={() => setAsked(true)}>Draw</Button>;
  return (
    <figure className="picture">
      {caption !== REFUSAL && (
        <img
          src={address}
          alt="From the server"
          draggable={false}
          onLoad={({ currentTarget: it }) => setCaption(`${it.naturalWidth} × ${it.naturalHeight}`)}
          onError={() => setCaption(REFUSAL)}
        />
      )}
      <figcaption className="hint">{caption}</figcaption>
    </figure>
  );
}
