// Markdown is somebody else's text. HTML in it is shown as text, and nothing in it loads or
// navigates by itself: links and images are buttons.

import "./markdown.css";
import { Image, Square, SquareCheck } from "lucide-react";
import type { Root } from "mdast";
import { createContext, type ReactNode, use, useMemo } from "react";
import renderMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { openLink } from "../api/shell";
import { Scrolling } from "./Scrolling";
import { report } from "./Toasts";

/** Longer texts are shown as they are written, since laying them out would freeze the window. */
export const MOST_RENDERED = 100_000;

/** Takes over a link that leads somewhere in the window. All others open in the browser. */
type OwnLink = (href: string) => { title: string; follow: () => void } | undefined;

const OwnLinks = createContext<OwnLink | undefined>(undefined);

const InLink = createContext(false);

function Link({ href = "", children }: { href?: string; children?: ReactNode }) {
  // A badge is an image inside a link, and a footnote's mark leads nowhere but down the page.
  if (use(InLink) || href.startsWith("#")) return children;
  const { title, follow } = use(OwnLinks)?.(href) ?? { title: href, follow: () => openLink(href).catch(report) };
  return (
    <button type="button" className="link" title={title} onClick={follow}>
      <InLink value>{children}</InLink>
    </button>
  );
}

const components: Components = {
  a: Link,
  img: ({ src, alt }) => (
    <Link href={src}>
      <Image /> {alt || "Image"}
    </Link>
  ),
  input: ({ checked }) =>
    checked ? <SquareCheck role="img" aria-label="Done" /> : <Square role="img" aria-label="To do" />,
  table: ({ children }) => (
    <Scrolling className="table">
      <table>{children}</table>
    </Scrolling>
  ),
};

type Props = { text: string; transform?: (tree: Root) => void; ownLink?: OwnLink };

function render(text: string, transform: Props["transform"]): ReactNode {
  const remarkPlugins = [remarkGfm, () => transform];
  try {
    if (text.length <= MOST_RENDERED) {
      return renderMarkdown({ children: text, components, remarkPlugins, urlTransform: (url) => url });
    }
  } catch {
    // Nesting too deep for the stack.
  }
  return <pre>{text}</pre>;
}

export function Markdown({ text, transform, ownLink }: Props) {
  const content = useMemo(() => render(text, transform), [text, transform]);
  return (
    <OwnLinks value={ownLink}>
      <div className="markdown selectable">{content}</div>
    </OwnLinks>
  );
}
