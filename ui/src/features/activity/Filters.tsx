import type { Call, CallOutcome } from "../../api/generated";
import { Select } from "../../components/Field";
import { OUTCOMES, serverOf } from "./calls";

/** An empty field lets every call through. */
export type Filter = { text: string; server: string; client: string; outcome: string };

export const NO_FILTER: Filter = { text: "", server: "", client: "", outcome: "" };

const PROBLEMS: CallOutcome[] = ["tool_error", "failed", "refused", "unknown"];

export function filtered(calls: Call[], { text, server, client, outcome }: Filter): Call[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (call: Call) =>
    [call.name, serverOf(call), call.client, call.project, OUTCOMES[call.outcome]].join(" ").toLowerCase();
  return calls.filter(
    (call) =>
      (!server || serverOf(call) === server) &&
      (!client || call.client === client) &&
      (!outcome || call.outcome === outcome || (outcome === "problems" && PROBLEMS.includes(call.outcome))) &&
      words.every((word) => textOf(call).includes(word)),
  );
}

type Props = { calls: Call[]; filter: Filter; onChange: (filter: Filter) => void };

export function Filters({ calls, filter, onChange }: Props) {
  const named = (names: string[]) =>
    [...new Set(names)]
      .filter(Boolean)
      .sort()
      .map((name) => [name, name]);
  const choice = (field: keyof Filter, label: string, options: string[][]) => (
    <Select
      aria-label={label}
      value={filter[field]}
      onChange={({ target }) => onChange({ ...filter, [field]: target.value })}
    >
      <option value="">{filter[field] ? "All" : label}</option>
      {options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </Select>
  );
  return (
    <div className="call-filters">
      {choice("server", "Server", named([filter.server, ...calls.map(serverOf)]))}
      {choice("client", "Client", named([filter.client, ...calls.map(({ client }) => client)]))}
      {choice("outcome", "Outcome", [["problems", "Any problem"], ...Object.entries(OUTCOMES)])}
    </div>
  );
}
