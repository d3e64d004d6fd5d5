import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";

/**
 * A stand-in for the hub of the first release, on the real socket. It knows only GetState and StopHub, and
 * while `isBusy` it does not make room.
 */
export async function olderHub(home) {
  const sockets = new Set();
  const server = createServer((socket) => {
    sockets.add(socket.on("error", () => {}));
    const send = (message) => socket.write(`${JSON.stringify(message)}\n`);
    createInterface({ input: socket })
      .on("error", () => {})
      .on("line", (line) => {
        const { protocol, request } = JSON.parse(line);
        const retiring = protocol > 1 && !hub.isBusy;
        if (protocol) send({ protocol: 1, retiring });
        if (retiring || request?.method === "StopHub") return end();
        if (!request) return;
        const state = { config_path: "", config_error: null, warnings: [], servers: [], settings: [] };
        const error = { code: "failed", message: "The running hub is older than this program.", field: null };
        const { id, method } = request;
        send(method === "GetState" ? { reply: { id, value: state } } : { error: { id, error } });
      });
  });
  function end() {
    server.close();
    for (const socket of sockets) socket.end();
  }
  const hub = { isBusy: true };
  const run = join(home.data, "patchbay/run");
  mkdirSync(run, { recursive: true, mode: 0o700 });
  await once(server.listen(join(run, "hub.sock")), "listening");
  home.onEnd(end);
  return hub;
}
