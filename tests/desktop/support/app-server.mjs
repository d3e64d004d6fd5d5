// A server with an MCP App. It appends each call to a journal, and its view declares the given CSP.

import { appendFileSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [journal, csp] = process.argv.slice(2);
const mimeType = "text/html;profile=mcp-app";
const html = readFileSync(new URL("app-view.html", import.meta.url));
const tool = (name, ui, readOnlyHint = true) => ({
  name,
  inputSchema: { type: "object", properties: { note: { type: "string" } } },
  annotations: { readOnlyHint },
  _meta: { ui },
});
const meta = { ui: { csp: JSON.parse(csp) } };
const contents = {
  "ui://panel": { mimeType, blob: html.toString("base64"), _meta: meta },
  "ui://listed": { mimeType: "text/html; profile=mcp-app", text: "<p>Listed</p>" },
  "ui://plain": { mimeType: "text/html", text: "<p>Plain</p>" },
  "notes://1": { text: "A note" },
};

let rendersApps = false;
const methods = {
  initialize: ({ capabilities }) => {
    rendersApps = capabilities.extensions?.["io.modelcontextprotocol/ui"].mimeTypes.includes(mimeType);
    const serverInfo = { name: "app", version: "1" };
    return { protocolVersion: "2025-11-25", capabilities: { tools: {}, resources: {} }, serverInfo };
  },
  "tools/list": () => ({
    tools: [
      tool("open", rendersApps ? { resourceUri: "ui://panel" } : {}),
      { ...tool("listed"), _meta: { "ui/resourceUri": "ui://listed" } },
      tool("plain", { resourceUri: "ui://plain" }),
      tool("elsewhere", { resourceUri: "notes://1" }),
      tool("load", { visibility: ["app"] }),
      tool("save", { visibility: ["app"] }, false),
      tool("for-models", { visibility: ["model"] }),
    ],
  }),
  "tools/call": ({ name }) => {
    appendFileSync(journal, `${name}\n`);
    return { content: [{ type: "text", text: `${name} ran` }] };
  },
  "resources/list": () => ({ resources: [{ uri: "ui://listed", name: "listed", _meta: meta }] }),
  "resources/templates/list": () => ({ resourceTemplates: [{ uriTemplate: "notes://{id}", name: "note" }] }),
  "resources/read": ({ uri }) => ({ contents: [{ uri, ...contents[uri] }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = method in methods ? { result: methods[method](params) } : { error: { code: -32601, message: "No" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
