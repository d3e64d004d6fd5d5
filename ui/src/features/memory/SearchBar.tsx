import { LoaderCircle, Plus } from "lucide-react";
import { type KeyboardEvent, useState } from "react";
import { IconButton } from "../../components/Button";
import { SearchField, Select } from "../../components/Field";
import { Key, withKey } from "../../components/Keys";
import { Elapsed } from "../servers/StatusLine";
import { isBusy, type Search } from "./useSearch";

const DEPTHS = ["Fast", "Balanced", "Deep"];
const DEPTH_HELP = "Fast searches. Balanced adds answers and whole notes. Deep adds analysis and linked notes.";

export function SearchBar({ search, onNew }: { search: Search; onNew: () => void }) {
  const { depth, phase, results } = search;
  const hasMoreToAsk =
    phase === "cancelled" ||
    (phase === "typing" && depth > 1) ||
    results?.sources.some(({ state }) => state === "waiting" || state === "failed");

  /** With nothing left to ask, Enter goes on to the note. */
  function submitOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing || !hasMoreToAsk) return;
    event.preventDefault();
    search.submit();
  }

  return (
    <div className="toolbar">
      <SearchField
        label="Search memory"
        data-first-focus
        value={search.query}
        onChange={search.type}
        onKeyDownCapture={submitOnEnter}
      />
      <Select
        title={DEPTH_HELP}
        aria-label="Depth"
        value={depth}
        onChange={({ target }) => search.setDepth(Number(target.value))}
      >
        {DEPTHS.map((name, at) => (
          <option key={name} value={at + 1}>
            {name}
          </option>
        ))}
      </Select>
      <IconButton
        icon={Plus}
        variant="primary"
        label="New note"
        title={withKey("New note", "newNote")}
        onClick={onNew}
      />
    </div>
  );
}

/** What a search deeper than Fast is doing, or how to start it. */
export function DepthProgress({ search }: { search: Search }) {
  const { query, depth, phase, results } = search;
  if (depth === 1 || !query.trim()) return null;
  const name = DEPTHS[depth - 1];
  if (phase !== "submitted") {
    return (
      <div className="depth-progress hint">
        <Key name="Enter" /> runs the {name} search
      </div>
    );
  }
  return (
    results?.sources.some(isBusy) && (
      <div className="depth-progress hint">
        <LoaderCircle className="spin" />
        <span className="grow">
          {name} search
          <SinceShown />
        </span>
        <button type="button" className="link" onClick={search.cancel}>
          Cancel
        </button>
      </div>
    )
  );
}

function SinceShown() {
  const [since] = useState(Date.now);
  return <Elapsed since={since} />;
}
