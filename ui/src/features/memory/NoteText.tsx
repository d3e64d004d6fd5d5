import type { PhrasingContent, Root } from "mdast";
import { findAndReplace } from "mdast-util-find-and-replace";
import { lazy, Suspense, useCallback } from "react";
import { matcher } from "./Marked";

// The parser is a quarter of all the code that the window would load at its start.
const Markdown = lazy(async () => ({ default: (await import("../../components/Markdown")).Markdown }));

const WIKI_LINK = /!?\[\[([^[\]|\n]+)(?:\|([^[\]\n]+))?\]\]/g;
const NOTE = "note:";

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

function wikiLink(_: string, target: string, label?: string): PhrasingContent {
  const value = label ?? target.replace(/^\d+:(?=.)/, "");
  return { type: "link", url: NOTE + encodeURIComponent(target), children: [{ type: "text", value }] };
}

function mark(value: string): PhrasingContent {
  return { type: "emphasis", data: { hName: "mark" }, children: [{ type: "text", value }] };
}

type Props = { text: string; words?: string[]; onFollow: (target: string) => void };

/** A note's Markdown, with its links to other notes and the words that a search matched. */
export function NoteText({ text, words = [], onFollow }: Props) {
  const joined = words.join("\n");
  const linksAndMarks = useCallback(
    (tree: Root) => {
      findAndReplace(tree, [WIKI_LINK, wikiLink], { ignore: ["link"] });
      const pattern = matcher(joined.split("\n").filter(Boolean));
      if (pattern) findAndReplace(tree, [pattern, mark]);
    },
    [joined],
  );
  function noteLink(href: string) {
    const note = noteAt(href);
    return note === undefined ? undefined : { title: note, follow: () => onFollow(note) };
  }
  return (
    <Suspense>
      <Markdown text={text} transform={linksAndMarks} ownLink={noteLink} />
    </Suspense>
  );
}
