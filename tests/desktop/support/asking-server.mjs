// A server whose one tool asks two questions at once, and returns what became of each.

import { createInterface } from "node:readline";

const QUESTIONS = ["Tea?", "Cake?"];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const results = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "asking", version: "1" },
  },
  "tools/list": { tools: [{ name: "offer", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
};

let call;
const answers = [];
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, result } = JSON.parse(line);
  if (method === "tools/call") {
    call = id;
    const requestedSchema = { type: "object", properties: {} };
    for (const message of QUESTIONS)
      send({ id: message, method: "elicitation/create", params: { message, requestedSchema } });
  } else if (result) {
    if (answers.push(`${id} ${result.action}`) < QUESTIONS.length) continue;
    send({ id: call, result: { content: [{ type: "text", text: answers.sort().join(", ") }] } });
  } else if (id !== undefined) {
    send(method in results ? { id, result: results[method] } : { id, error: { code: -32601, message: "No" } });
  }
}
