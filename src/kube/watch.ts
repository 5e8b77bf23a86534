import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { getKey, getString, isMap, type JsonMap } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import type { Client } from "./client.ts";
import { ApiError, parseOrNull } from "./errors.ts";
import { selectionPath } from "./paths.ts";

export interface WatchEvent {
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: JsonMap;
}

/** One watch request: the changes after `version`, until the signal aborts or the server ends it, as it does after `seconds`. */
export async function* watch(
  client: Client,
  query: Query,
  version: string,
  signal: AbortSignal,
  seconds?: number,
): AsyncGenerator<WatchEvent> {
  const resource = await client.discovery.find(query, signal);
  if (!resource.verbs.includes("watch")) throw new ApiError(405, { message: `${resource.kind} cannot be watched` });
  const path = selectionPath(resource, query, {
    watch: "1",
    resourceVersion: version,
    allowWatchBookmarks: "true",
    ...(seconds && { timeoutSeconds: String(seconds) }),
  });
  const { status, body } = await client.connection.stream({ method: "GET", path, signal, onWarning: () => {} });
  try {
    if (status !== 200) throw new ApiError(status, await text(body));
    for await (const line of createInterface({ input: body, crlfDelay: Infinity })) {
      if (line === "") continue;
      const event = parseOrNull(line);
      const type = getString(event, "type");
      const object = getKey(event, "object");
      if (!type || !isMap(object)) throw new ApiError(502, { message: "a watch sent something that is not an event" });
      if (type === "ERROR") throw new ApiError(Number(object.code), object);
      yield { type: type as WatchEvent["type"], object };
    }
  } finally {
    // The line reader passes on errors, and nobody listens to it any more.
    body.removeAllListeners("error").on("error", () => {});
    body.destroy();
  }
}
