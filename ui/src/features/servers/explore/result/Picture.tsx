import { imageDimensionsFromData } from "image-dimensions";
import { useMemo, useState } from "react";

export const SVG = "image/svg+xml";

/** A small file may unpack to gigabytes. */
const MOST_PIXELS = 64_000_000;
const REFUSAL = "The window cannot draw this image. It takes SVG, and PNG, JPEG, GIF and WebP of up to 64 megapixels.";

/** Undefined for an image that is broken or too large. A server's word for its type counts only for SVG. */
function addressOf(base64: string, declared: string): string | undefined {
  if (declared.startsWith(SVG)) return `data:${SVG};base64,${base64}`;
  try {
    const binary = atob(base64);
    const found = imageDimensionsFromData(new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at)));
    return found && found.width * found.height <= MOST_PIXELS ? `data:image/${found.type};base64,${base64}` : undefined;
  } catch {
    return undefined;
  }
}

export function Picture({ base64, type }: { base64: string; type: string }) {
  const address = useMemo(() => addressOf(base64, type), [base64, type]);
  return <Figure address={address} />;
}

export function Drawing({ svg }: { svg: string }) {
  return <Figure address={`data:${SVG},${encodeURIComponent(svg)}`} />;
}

/** In an `img`, an SVG runs no script and loads nothing. */
function Figure({ address }: { address: string | undefined }) {
  const [caption, setCaption] = useState(address ? "" : REFUSAL);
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
