import { imageDimensionsFromData } from "image-dimensions";
import { useEffect, useRef, useState } from "react";

/** In pixels. A canvas holds four bytes for each, however small it is shown. */
const LONGEST_SIDE = 2048;
/** A small file may unpack to gigabytes. */
const MOST_PIXELS = 64_000_000;

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const binary = atob(base64);
  return new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
}

/** Drawn on a canvas, since the content security policy lets no `img` show a server's bytes. */
export function Picture({ base64 }: { base64: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [caption, setCaption] = useState<string>();

  useEffect(() => {
    async function draw(target: HTMLCanvasElement) {
      const bytes = bytesOf(base64);
      const size = imageDimensionsFromData(bytes);
      if (!size || size.width * size.height > MOST_PIXELS) throw new RangeError("unknown or too large");
      const bitmap = await createImageBitmap(new Blob([bytes]));
      const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
      target.width = Math.ceil(bitmap.width * scale);
      target.height = Math.ceil(bitmap.height * scale);
      target.getContext("2d")?.drawImage(bitmap, 0, 0, target.width, target.height);
      setCaption(`${bitmap.width} × ${bitmap.height}`);
      bitmap.close();
    }
    if (canvas.current)
      draw(canvas.current).catch(() =>
        setCaption("The window cannot draw this image. It takes PNG, JPEG, GIF and WebP of up to 64 megapixels."),
      );
  }, [base64]);

  return (
    <figure className="picture">
      <canvas ref={canvas} width={0} height={0} role="img" aria-label="An image from the server" />
      <figcaption className="hint">{caption}</figcaption>
    </figure>
  );
}
