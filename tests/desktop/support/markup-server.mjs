// A server that puts its one argument into every text that it sends.

import { createInterface } from "node:readline";

const text = process.argv[2];
const inputSchema = { type: "object", properties: { [text]: { type: "string", description: text }, odd: null } };
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: text, version: "1" } },
  "tools/list": { tools: [{ name: text, description: text, inputSchema }] },
};

console.error(text);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const answer = method in results ? { result: results[method] } : { error: { code: -32601, message: text } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
