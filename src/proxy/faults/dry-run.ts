// What a write would do, learnt without doing it.
import { text } from "node:stream/consumers";
import { isDeepStrictEqual } from "node:util";
import { getList, getMap, isMap, type JsonMap, stringifyJson } from "../../data/json.ts";
import { kindOf, queryFor, versionOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import type { Request } from "../../kube/connection/transport.ts";
import { parseOrNull } from "../../kube/errors.ts";
import type { Passage } from "../interceptor.ts";
import type { SeenRequest } from "../traffic.ts";

const maxTries = 3;

/** As the observer would tell it. Nothing if the server would refuse it. */
export async function foresee(passage: Passage, client: Client): Promise<SeenRequest | undefined> {
  const { info, request, tap, send } = passage;
  for (let tries = 1; ; tries++) {
    const reply = await send(asDryRun(request));
    const result = parseOrNull(await text(reply.body));
    const isChange = reply.status === 200 && /^(update|patch)$/.test(info.verb) && kindOf(result) === info.kind;
    if (!isChange || !isMap(result)) return tap.judge(reply.status, result);
    // A dry run keeps the old resourceVersion, so only the stored object shows whether there would be a new one.
    const stored = await client.peek(queryFor(result), request.signal);
    if (stored && versionOf(stored) !== versionOf(result) && tries < maxTries) continue;
    if (stored && isDeepStrictEqual(withoutTimes(stored), withoutTimes(result))) return tap.judge(200, result);
    return tap.judge(200, { ...result, metadata: { ...getMap(result.metadata), resourceVersion: "next" } });
  }
}

export function asDryRun(request: Request): Request {
  const path = `${request.path}${request.path.includes("?") ? "&" : "?"}dryRun=All`;
  if (request.method !== "DELETE" || !request.body?.length) return { ...request, path };
  // The server ignores the query of a delete that has a body, and would really delete.
  const options = { ...getMap(parseOrNull(request.body.toString())), dryRun: ["All"] };
  const headers = { ...request.headers, "content-type": "application/json" };
  return { ...request, path, headers, body: stringifyJson(options) };
}

/** The server stores nothing if only the times of the field managers differ. */
function withoutTimes(object: JsonMap): JsonMap {
  const managers = getList(object, "metadata", "managedFields").map((one) =>
    stringifyJson({ ...getMap(one), time: 0 }),
  );
  return { ...object, metadata: { ...getMap(object.metadata), managedFields: managers.sort() } };
}
