// A server whose `offer` asks three questions at once, and withdraws the second when the first is answered.
// It reports the answers as progress, and never ends. `refuse` fails.

import { createInterface } from "node:readline";

const QUESTIONS = ["Tea?", "Cake?", "Jam?"];
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const results = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "asking", version: "1" },
  },
  "tools/list": {
    tools: ["offer", "refuse"].map((name) => ({
      name,
      inputSchema: { type: "object" },
      annotations: { readOnlyHint: true },
    })),
  },
};

let progressToken;
const answers = [];
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params, result } = JSON.parse(line);
  if (params?.name === "refuse") {
    send({ id, error: { code: -32603, message: "No `cup` on `cup`" } });
  } else if (method === "tools/call") {
    progressToken = params._meta.progressToken;
    const requestedSchema = { type: "object", properties: {} };
    for (const message of QUESTIONS)
      send({ id: message, method: "elicitation/create", params: { message, requestedSchema } });
  } else if (result) {
    const progress = answers.push(`${id} ${result.action}`);
    if (id === "Tea?") send({ method: "notifications/cancelled", params: { requestId: "Cake?" } });
    else send({ method: "notifications/progress", params: { progressToken, progress, message: answers.join(", ") } });
  } else if (id !== undefined) {
    send(method in results ? { id, result: results[method] } : { id, error: { code: -32601, message: "No" } });
  }
}
