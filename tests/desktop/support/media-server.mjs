// A server whose one tool returns a sound and drawings. They try to run a script, and to load from its argument.

import { createInterface } from "node:readline";

const origin = process.argv[2];
const svg = (width) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="60">
  <style>@import url("${origin}/style"); rect { fill: rgb(0, 128, 0) }</style>
  <script>fetch("${origin}/script"); document.querySelector("rect").remove()</script>
  <image href="${origin}/image" x="60" width="1" height="1"/>
  <rect width="60" height="60"/><text x="70" y="35">A drawing</text>
</svg>`;
/** A second of silence: the header of a WAV of 8,000 one-byte samples, and those. */
const header = "52494646641f000057415645666d74201000000001000100401f0000401f00000100080064617461401f0000";
const wav = Buffer.concat([Buffer.from(header, "hex"), Buffer.alloc(8000, 128)]);
const content = [
  { type: "image", mimeType: "image/svg+xml", data: btoa(svg(200)) },
  { type: "resource", resource: { uri: "charts://1", mimeType: "image/svg+xml", text: svg(300) } },
  { type: "audio", mimeType: "audio/wav", data: wav.toString("base64") },
];
const results = {
  initialize: {
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "media", version: "1" },
  },
  "tools/list": { tools: [{ name: "perform", inputSchema: { type: "object" }, annotations: { readOnlyHint: true } }] },
  "tools/call": { content },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const answer = method in results ? { result: results[method] } : { error: { code: -32601, message: "No" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
