import { Activity, Pause, Play, SearchX } from "lucide-react";
import { memo, useState } from "react";
import type { Call } from "../../api/generated";
import { useActions } from "../../app/actions";
import { useErrands } from "../../app/errands";
import { Button } from "../../components/Button";
import { Empty, Loading } from "../../components/Empty";
import { SearchField } from "../../components/Field";
import { KeyHints, withKey } from "../../components/Keys";
import { List, Row } from "../../components/List";
import { timeOfDay } from "../../components/time";
import { CallDetail } from "./CallDetail";
import { keyOf, serverOf, useCalls } from "./calls";
import { Filters, filtered, NO_FILTER } from "./Filters";
import { Outcome } from "./Outcome";

/** In a flood every row is new at each update, so only this many are drawn until more are asked for. */
const PAGE = 50;

export function ActivityView() {
  const { calls, error, paused, setPaused } = useCalls();
  const [filter, setFilter] = useState(NO_FILTER);
  const [chosen, choose] = useState<string>();
  const [drawn, setDrawn] = useState(PAGE);

  const togglePause = () => setPaused(!paused);
  useActions({ pauseActivity: calls?.length ? togglePause : undefined });
  useErrands("activity", ({ server, call }) => {
    setPaused(false);
    setFilter({ ...NO_FILTER, server });
    choose(call && keyOf(call));
  });

  if (!calls && error && error.code !== "hub_gone") {
    return <Empty icon={Activity} title="The calls cannot be read" text={error.message} />;
  }
  if (!calls) return <Loading text="Reading the calls…" />;
  if (calls.length === 0) {
    const text = "Calls appear here as they happen: those of agents, commands, this window and memory searches.";
    return <Empty icon={Activity} title="No calls yet" text={text} />;
  }

  const matches = filtered(calls, filter);
  const keys = matches.map(keyOf);
  // Until the user chooses a call, the detail follows the newest.
  const index = Math.max(keys.indexOf(chosen ?? ""), 0);
  const selected = matches[index];
  const shown = matches.slice(0, Math.max(drawn, index + 1));

  return (
    <div className="split activity">
      <div className="list-pane">
        <div className="toolbar">
          <SearchField label="Filter calls" value={filter.text} onChange={(text) => setFilter({ ...filter, text })} />
          <Button
            icon={paused ? Play : Pause}
            variant={paused ? "primary" : "plain"}
            title={withKey("Hold the list still, or let it go on", "pauseActivity")}
            onClick={togglePause}
          >
            {paused ? "Resume" : "Pause"}
          </Button>
        </div>
        <Filters calls={calls} filter={filter} onChange={setFilter} />
        <List label="Calls" ids={keys} selected={keys[index]} onSelect={choose}>
          {shown.map((call) => (
            <CallRow key={keyOf(call)} call={call} selected={call === selected} onSelect={choose} />
          ))}
          {matches.length > shown.length && (
            <li className="older-calls">
              <Button variant="quiet" onClick={() => setDrawn(shown.length + 4 * PAGE)}>
                Show older calls ({matches.length - shown.length})
              </Button>
            </li>
          )}
        </List>
        {!selected && <div className="grow" />}
        <KeyHints hints={{ search: "filter", pauseActivity: paused ? "resume" : "pause", first: "newest" }} />
      </div>
      {selected ? (
        <CallDetail call={selected} />
      ) : (
        <Empty icon={SearchX} title="No call matches" text="New calls that match appear here as they happen.">
          <Button onClick={() => setFilter(NO_FILTER)}>Clear the filters</Button>
        </Empty>
      )}
    </div>
  );
}

type RowProps = { call: Call; selected: boolean; onSelect: (key: string) => void };

const CallRow = memo(({ call, selected, onSelect }: RowProps) => (
  <Row selected={selected} onSelect={() => onSelect(keyOf(call))}>
    <span className="call-line">
      <strong className="one-line">{call.name}</strong>
      <time className="hint">{timeOfDay(call.at)}</time>
    </span>
    <span className="call-line">
      <span className="one-line hint">
        {serverOf(call)} · {call.client}
      </span>
      <Outcome call={call} />
    </span>
  </Row>
));
