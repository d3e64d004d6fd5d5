// JSON of any size. Only what is unfolded is drawn, and long lists and strings come in pieces.

import { ChevronRight } from "lucide-react";
import { memo, useMemo, useState } from "react";
import { isLongInteger } from "../json";
import { LongText } from "./LongText";
import { Some } from "./Some";

const CHILDREN_AT_ONCE = 100;
/** About as many rows as start unfolded. */
const FIRST_ROWS = 200;
const SHORT_STRING = 300;

const isBranch = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !isLongInteger(value);

export const JsonTree = memo(({ value }: { value: unknown }) => (
  <div className="json-tree code selectable">
    <Node value={value} room={FIRST_ROWS} />
  </div>
));

/** `room` is this node's share of the rows that start unfolded. The root has no name, and always does. */
type NodeProps = { name?: string; value: unknown; room: number };

const Node = memo(({ name, value, room }: NodeProps) =>
  isBranch(value) ? <Branch name={name} value={value} room={room} /> : <Leaf name={name} value={value} />,
);

function Name({ name }: { name: string | undefined }) {
  return name === undefined ? null : <span className="json-name">{name.slice(0, SHORT_STRING)}: </span>;
}

function Branch({ name, value, room }: NodeProps & { value: object }) {
  const isList = Array.isArray(value);
  // A list's own items serve, as a million of them need no million keys.
  const members: unknown[] = useMemo(() => (Array.isArray(value) ? value : Object.keys(value)), [value]);
  const [open, setOpen] = useState(name === undefined || Math.min(members.length, CHILDREN_AT_ONCE) <= room);
  if (members.length === 0) return <Leaf name={name} value={value} />;

  const share = (room - 1) / Math.min(members.length, CHILDREN_AT_ONCE);
  const count = `${members.length.toLocaleString()} ${isList ? "item" : "key"}${members.length === 1 ? "" : "s"}`;
  return (
    <div>
      <button type="button" className="json-fold" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <Name name={name} />
        <span className="muted">{isList ? `[${count}]` : `{${count}}`}</span>
      </button>
      {open && (
        <div className="json-children">
          <Some items={members} atOnce={CHILDREN_AT_ONCE}>
            {(member, at) => {
              const key = String(isList ? at : member);
              return <Node key={key} name={key} value={Reflect.get(value, key)} room={share} />;
            }}
          </Some>
        </div>
      )}
    </div>
  );
}

function Leaf({ name, value }: Omit<NodeProps, "room">) {
  const [isWhole, setWhole] = useState(false);
  const isLong = typeof value === "string" && value.length > SHORT_STRING;
  return (
    <div className="json-leaf">
      <Name name={name} />
      {isLong && isWhole ? (
        <LongText text={value} />
      ) : (
        <span data-type={typeof value}>{JSON.stringify(isLong ? `${value.slice(0, SHORT_STRING)}…` : value)} </span>
      )}
      {isLong && (
        <button type="button" className="link" onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : `Show all ${value.length.toLocaleString()} characters`}
        </button>
      )}
    </div>
  );
}
