import { join } from "node:path";
import { repository } from "../../support/home.mjs";

export const FRAME = ".app-view iframe";

/** The entry of `app-server.mjs`, which notes its calls in the file `calls`. */
export function appServer(home, csp = {}) {
  const script = join(repository, "tests/desktop/support/app-server.mjs");
  return { command: process.execPath, args: [script, home.write("calls", ""), JSON.stringify(csp)], active: true };
}
