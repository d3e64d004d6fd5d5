import { existsSync } from "node:fs";
import { join } from "node:path";
import { hostedServer } from "../fixtures/hosted-server.mjs";
import { Home } from "./home.mjs";
import { signIn } from "./servers.mjs";

export const tokenFile = (home) => join(home.data, "mcp_oauth.json");
export const readTokens = (home) => (existsSync(tokenFile(home)) ? JSON.parse(home.read(tokenFile(home))) : {});

/** Moves a token's expiry, in place of waiting for it. */
export function expireIn(home, name, seconds) {
  const records = readTokens(home);
  records[name].expires_at = Math.floor(Date.now() / 1000) + seconds;
  home.write(tokenFile(home), JSON.stringify(records));
}

/** A home whose one server, `wiki`, wants a sign-in. */
export async function withOAuthServer(t, options) {
  const home = new Home(t);
  const server = await hostedServer(home, { oauth: true, ...options });
  home.writeConfig({ wiki: server.entry });
  return { home, server };
}

export async function signedIn(t, options) {
  const { home, server } = await withOAuthServer(t, options);
  await signIn(home, "wiki");
  await home.settled();
  return { home, server };
}
