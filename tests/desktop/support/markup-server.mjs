// A server that puts its one argument into every text that it sends.

import { createInterface } from "node:readline";

const text = process.argv[2];
const named = { name: text, title: text, description: text };
const choice = { title: text, description: text, enum: [text], default: text };
const inputSchema = {
  type: "object",
  properties: { [text]: { type: "string", description: text }, choice, odd: null },
};
const contents = { uri: text, mimeType: "text/html", text };
const content = [
  { type: "text", text },
  { type: "image", mimeType: "image/svg+xml", data: btoa(`<svg xmlns="http://www.w3.org/2000/svg">${text}</svg>`) },
  { type: "resource", resource: { ...contents, mimeType: "text/markdown" } },
  { type: "resource_link", uri: text, ...named },
];
const capabilities = { tools: {}, prompts: {}, resources: {}, completions: {} };
const results = {
  initialize: { protocolVersion: "2025-06-18", capabilities, serverInfo: { name: text, version: "1" } },
  "tools/list": { tools: [{ ...named, inputSchema }] },
  "tools/call": { content, structuredContent: { [text]: [text] } },
  "prompts/list": { prompts: [{ ...named, arguments: [named] }] },
  "prompts/get": { messages: [{ role: "assistant", content: content[0] }] },
  "completion/complete": { completion: { values: [text] } },
  "resources/list": { resources: [{ uri: text, mimeType: text, ...named }] },
  "resources/read": { contents: [contents] },
};

console.error(text);
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const answer = method in results ? { result: results[method] } : { error: { code: -32601, message: text } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
