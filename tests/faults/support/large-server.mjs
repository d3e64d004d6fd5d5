// An MCP server whose lists and results are as large or as deep as it is asked, on every transport.
// Run as a program, it speaks stdio.
import { once } from "node:events";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { listen, reply } from "../../support/http.mjs";
import { MIB, times } from "./sizes.mjs";

const program = fileURLToPath(import.meta.url);
export const nested = (levels) => "[".repeat(levels) + "]".repeat(levels);

/** `count` items in pages of `page`; with no count they never end. */
function listing(field, { count = Infinity, page = 1000, bytes = 200 }, cursor = "0") {
  const from = Number(cursor);
  const item = (at) => ({
    name: `t${from + at}`,
    uri: `test://${from + at}`,
    description: "d".repeat(bytes),
    inputSchema: { type: "object" },
  });
  const nextCursor = from + page < count ? String(from + Math.max(page, 1)) : undefined;
  return { [field]: times(Math.min(page, count - from), item), nextCursor };
}

/** The reply, piece by piece, with the id last as the TypeScript SDK has it. */
function* answer({ id, method, params = {} }, lists) {
  const [kind, verb] = method.split("/");
  const { mebibytes = 0, levels = 1, words = "" } = params.arguments ?? {};
  if (method === "initialize") {
    const capabilities = Object.fromEntries(Object.keys(lists).map((name) => [name, {}]));
    const serverInfo = { name: "large", version: "1" };
    yield `{"result":${JSON.stringify({ protocolVersion: "2025-06-18", capabilities, serverInfo })}`;
  } else if (verb === "list" && lists[kind]) {
    yield `{"result":${JSON.stringify(listing(kind, lists[kind], params.cursor))}`;
  } else if (verb === "call") {
    yield `{"result":{"structuredContent":{"deep":${nested(levels)}},"content":[{"type":"text","text":"${words.length}`;
    for (let sent = 0; sent < mebibytes; sent++) yield "x".repeat(MIB);
    yield '"}]}';
  } else yield '{"error":{"code":-32601,"message":"Method not found"}';
  yield `,"jsonrpc":"2.0","id":${JSON.stringify(id)}}`;
}

const ONE_TOOL = { tools: { count: 1 } };

async function send(sink, pieces) {
  for (const piece of pieces) sink.write(piece) || (await once(sink, "drain"));
  return sink;
}

/** With lines that a reader of events must pass over. */
function* asEvent(pieces) {
  yield "x-trace: 1\nping\nretry: soon\ndata: ";
  yield* pieces;
  yield "\n\n";
}

export function onStdio(lists = ONE_TOOL) {
  return { command: process.execPath, args: [program, JSON.stringify(lists)], active: true };
}

/** An entry for each transport: `stdio`, Streamable HTTP with `json` or `events`, and the older `sse`. */
export async function onEveryTransport(home) {
  let stream;
  const { origin } = await listen(home, async ({ method, path, json }, response) => {
    const open = (type) => response.writeHead(200, { "content-type": type });
    if (method === "GET" && path === "/sse") {
      stream = open("text/event-stream");
      return stream.write("event: endpoint\ndata: /messages\n\n");
    }
    if (method !== "POST") return reply(response, 405);
    if (json.id === undefined) return reply(response, 202);
    if (path === "/json") return (await send(open("application/json"), answer(json, ONE_TOOL))).end();
    if (path === "/events") return (await send(open("text/event-stream"), asEvent(answer(json, ONE_TOOL)))).end();
    reply(response, 202);
    return send(stream, asEvent(answer(json, ONE_TOOL)));
  });
  const entry = (type, path) => ({ command: "", args: [], type, url: origin + path, active: true });
  return {
    stdio: onStdio(),
    json: entry("http", "/json"),
    events: entry("http", "/events"),
    sse: entry("sse", "/sse"),
  };
}

if (process.argv[1] === program) {
  const lists = JSON.parse(process.argv[2]);
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line);
    if (request.id !== undefined) (await send(process.stdout, answer(request, lists))).write("\n");
  }
}
