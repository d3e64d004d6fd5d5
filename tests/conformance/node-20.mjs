// The suite imports `fs.globSync`, which Node 20 lacks and its scenarios do not use. This module
// registers itself as a hook that leaves that import out.
import { register } from "node:module";
import { isMainThread } from "node:worker_threads";

if (isMainThread) register(import.meta.url);

export async function load(url, context, next) {
  const loaded = await next(url, context);
  if (!url.includes("/@modelcontextprotocol/conformance/dist/")) return loaded;
  return { ...loaded, source: String(loaded.source).replace(/globSync as \w+,/, "") };
}
