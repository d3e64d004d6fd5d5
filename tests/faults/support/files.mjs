// Files of many disk blocks, so that a write has a middle.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { times } from "./sizes.mjs";

export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

/** Remote servers named s0, s1 and so on. They are switched off, and so never reached. */
export function idleServers(count) {
  const entry = (at) => ({ command: "", args: [], type: "http", url: `https://s${at}.example/mcp`, active: false });
  return Object.fromEntries(times(count, (at) => [`s${at}`, entry(at)]));
}

/** A sign-in for each server, as Jan stores it. */
export function signInsOf(servers) {
  const record = (name, resource) => ({
    client_id: name,
    tokens: { access_token: name.repeat(100), token_type: "Bearer" },
    expires_at: null,
    resource,
  });
  return Object.fromEntries(Object.entries(servers).map(([name, { url }]) => [name, record(name, url)]));
}

export const noteText = (word) => `${word} of tea\n`.repeat(4000);

export const isTemporary = (path) => basename(path).startsWith(".patchbay-");
export const temporaryFiles = (folder, options) => readdirSync(folder, options).filter(isTemporary);
