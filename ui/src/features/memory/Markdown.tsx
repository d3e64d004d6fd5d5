// A note is somebody else's text. HTML in it is shown as text, and nothing in it loads or
// navigates by itself: links and images are buttons.

import { Image } from "lucide-react";
import type { PhrasingContent, Root } from "mdast";
import { findAndReplace } from "mdast-util-find-and-replace";
import { createContext, type ReactNode, use, useMemo } from "react";
import renderMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { openLink } from "../../api/shell";
import { report } from "../../components/Toasts";
import { matcher } from "./Marked";

/** Longer texts are shown as they are written, since laying them out would freeze the window. */
const MOST_RENDERED = 100_000;
const WIKI_LINK = /!?\[\[([^[\]|\n]+)(?:\|([^[\]\n]+))?\]\]/g;
const NOTE = "note:";

const Follow = createContext<(target: string) => void>(() => {});

function Link({ href = "", children }: { href?: string; children?: ReactNode }) {
  const follow = use(Follow);
  const note = noteAt(href);
  const open = () => (note === undefined ? openLink(href).catch(report) : follow(note));
  return (
    <button type="button" className="link" title={note ?? href} onClick={open}>
      {children}
    </button>
  );
}

/** The note that an address names: a `[[link]]`, a Markdown file beside this one, or one of Hjarni's. */
function noteAt(href: string): string | undefined {
  const [, name] =
    /^note:(.*)$/.exec(href) ??
    /^(?:[^:]*\/)?([^:/]+)\.md(?:#.*)?$/i.exec(href) ??
    /^hjarni:\/\/notes\/(\d+)$/.exec(href) ??
    [];
  try {
    return name && decodeURIComponent(name);
  } catch {
    return name;
  }
}

const components: Components = {
  a: Link,
  img: ({ src, alt }) => (
    <Link href={src}>
      <Image /> {alt || "Image"}
    </Link>
  ),
};

function wikiLink(_: string, target: string, label?: string): PhrasingContent {
  const value = label ?? target.replace(/^\d+:(?=.)/, "");
  return { type: "link", url: NOTE + encodeURIComponent(target), children: [{ type: "text", value }] };
}

function mark(value: string): PhrasingContent {
  return { type: "emphasis", data: { hName: "mark" }, children: [{ type: "text", value }] };
}

function render(text: string, words: string[]): ReactNode {
  const pattern = matcher(words);
  const linksAndMarks = () => (tree: Root) => {
    findAndReplace(tree, [WIKI_LINK, wikiLink], { ignore: ["link"] });
    if (pattern) findAndReplace(tree, [pattern, mark]);
  };
  const remarkPlugins = [remarkGfm, linksAndMarks];
  try {
    if (text.length <= MOST_RENDERED) {
      return renderMarkdown({ children: text, components, remarkPlugins, urlTransform: (url) => url });
    }
  } catch {
    // Nesting too deep for the stack.
  }
  return <pre>{text}</pre>;
}

type Props = { text: string; words?: string[]; onFollow?: (target: string) => void };

export function Markdown({ text, words = [], onFollow = () => {} }: Props) {
  const joined = words.join("\n");
  const content = useMemo(() => render(text, joined.split("\n").filter(Boolean)), [text, joined]);
  return (
    <Follow value={onFollow}>
      <div className="markdown selectable">{content}</div>
    </Follow>
  );
}
