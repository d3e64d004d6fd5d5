import { fixture } from "./explore.mjs";

export const FRAME = ".app-view iframe";

/** The entry of `app-server.mjs`, which notes its calls in the file `calls`. */
export function appServer(home, csp = {}) {
  return fixture("app-server.mjs", home.write("calls", ""), JSON.stringify(csp));
}
