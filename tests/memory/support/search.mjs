import { join } from "node:path";
import { referenceServer } from "../../support/home.mjs";

export const search = (home, query, ...flags) => home.json(["search", query, ...flags]);

export const titles = async (home, query, ...flags) =>
  (await search(home, query, ...flags)).hits.map(({ title }) => title);

export const states = ({ sources }) => Object.fromEntries(sources.map(({ name, state }) => [name, state]));

/** The parameters of `WatchSearch` and `SearchMemory`. */
export const asking = (query, { typing = false, depth = 1 } = {}) => ({
  search: { query, depth, limit: 20, sources: [] },
  typing,
});

/** The real reference memory server, on a file that holds `entities` by name. */
export function graphServer(home, entities = {}, relations = []) {
  const lines = [
    ...Object.entries(entities).map(([name, observations]) => ({
      type: "entity",
      name,
      entityType: "topic",
      observations,
    })),
    ...relations.map(([from, relationType, to]) => ({ type: "relation", from, relationType, to })),
  ];
  home.write("graph.jsonl", lines.map((line) => JSON.stringify(line)).join("\n"));
  return { ...referenceServer("memory"), env: { MEMORY_FILE_PATH: join(home.root, "graph.jsonl") } };
}
