import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { getKey, getString, isMap, type JsonMap } from "../data/json.ts";
import { nameOf, type Query } from "../data/objects.ts";
import { type Client, selects } from "./client.ts";
import { ApiError, parseOrNull } from "./errors.ts";
import { selectionPath } from "./paths.ts";

export interface WatchEvent {
  /** An object that does not match the query counts as DELETED. */
  type: "ADDED" | "MODIFIED" | "DELETED" | "BOOKMARK";
  object: JsonMap;
}

/** A copy of `objects` with the event applied. */
export function applyEvent(objects: JsonMap[], { type, object }: WatchEvent): JsonMap[] {
  const [name, namespace] = [nameOf(object), getString(object, "metadata", "namespace")];
  const at = objects.findIndex((one) => nameOf(one) === name && getString(one, "metadata", "namespace") === namespace);
  return objects.toSpliced(at < 0 ? objects.length : at, 1, ...(type === "DELETED" ? [] : [object]));
}

/** One watch request for the changes after `version`. With `seconds`, the server ends it after that long. */
export async function* watch(
  client: Client,
  query: Query,
  version: string,
  signal: AbortSignal,
  { seconds, accept, onOpen }: { seconds?: number; accept?: string; onOpen?(): void } = {},
): AsyncGenerator<WatchEvent> {
  const resource = await client.discovery.find(query, signal);
  if (!resource.verbs.includes("watch")) throw new ApiError(405, { message: `${resource.kind} cannot be watched` });
  const path = selectionPath(resource, query, {
    watch: "1",
    resourceVersion: version,
    allowWatchBookmarks: "true",
    ...(seconds && { timeoutSeconds: String(seconds) }),
  });
  const { status, body } = await client.connection.stream({ method: "GET", path, accept, signal, onWarning: () => {} });
  try {
    if (status !== 200) throw new ApiError(status, await text(body));
    onOpen?.();
    for await (const line of createInterface({ input: body, crlfDelay: Infinity })) {
      if (line === "") continue;
      const event = parseOrNull(line);
      const type = getString(event, "type");
      const object = getKey(event, "object");
      if (!type || !isMap(object)) throw new ApiError(502, { message: "a watch sent something that is not an event" });
      if (type === "ERROR") throw new ApiError(Number(object.code), object);
      yield { type: type === "BOOKMARK" || selects(query, object) ? (type as WatchEvent["type"]) : "DELETED", object };
    }
  } finally {
    // readline would re-emit an error, and it no longer has a listener.
    body.removeAllListeners("error").on("error", () => {});
    body.destroy();
  }
}
