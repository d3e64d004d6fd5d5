import { useState } from "react";
import type { Server } from "../../../api/generated";
import { useAsk } from "../../../api/hooks";

/** One of a server's lists, asked for again when the server changes it or reconnects. */
export function useListing<M extends "SummarizeTools" | "ListPrompts" | "ListResources">(method: M, server: Server) {
  const [retries, setRetries] = useState(0);
  const revision = `${server.tools_revision} ${server.offers.revision} ${retries}`;
  return { ...useAsk(method, { name: server.name }, revision), retry: () => setRetries(retries + 1) };
}
