// The Kubernetes Events of a namespace.

import { getPath, getString, type JsonMap } from "../../data/json.ts";
import { versionOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { messageOf } from "../../util/errors.ts";
import { withTimeout } from "../../util/time.ts";
import { log, type Scope } from "../scope.ts";

const lookMs = 5000;
const maxRead = 1000;

/** Oldest first. */
export async function readEvents(client: Client, namespace: string, signal: AbortSignal): Promise<JsonMap[]> {
  const read = (apiVersion: string) => client.list({ apiVersion, kind: "Event", namespace }, signal, maxRead);
  // Both groups serve the same Events, and a role may grant either.
  const { objects } = await read("v1").catch((error) =>
    hasStatus(error, 403) ? read("events.k8s.io/v1") : Promise.reject(error),
  );
  // Most times are in whole seconds, and within one second the order of the writes is all there is to go by.
  const second = (event: JsonMap) => Math.floor(timeOf(event) / 1000);
  return objects.sort((a, b) => second(a) - second(b) || Number(versionOf(a)) - Number(versionOf(b)));
}

export async function logEvents(scope: Scope): Promise<void> {
  const { namespace, signal, run } = scope;
  try {
    const events = await withTimeout(lookMs, signal, (bounded) =>
      readEvents(run.clusters.own.client, namespace, bounded),
    );
    const lines = events.flatMap((event) =>
      formatEvent(event)
        .split("\n")
        .map((text) => ({ text, at: timeOf(event) })),
    );
    if (lines.length === 0) return;
    const text = lines.map((line) => line.text).join("\n");
    run.emit({ type: "log", case: scope.case, kind: "event", text, times: lines.map(({ at }) => at) });
  } catch (error) {
    if (!signal.aborted) log(scope, `cannot read the namespace's Events: ${messageOf(error)}`);
  }
}

function timeOf(event: JsonMap): number {
  const time = getString(event, "series", "lastObservedTime") ?? getString(event, "lastTimestamp");
  return Date.parse(time ?? getString(event, "metadata", "creationTimestamp") ?? "");
}

/** As `formatObject` would name it. */
export function subjectOf(event: JsonMap): string {
  const about = event.involvedObject ?? event.regarding;
  return `${getString(about, "kind")} ${getString(about, "name")}`;
}

export function formatEvent(event: JsonMap): string {
  const times = Number(getPath(event, "series", "count") ?? event.count ?? event.deprecatedCount ?? 1);
  const text = `${String(event.message ?? event.note ?? "").trim()}${times > 1 ? ` (${times} times)` : ""}`;
  return `${event.type ?? "Normal"} ${event.reason ?? ""} ${subjectOf(event)}: ${text}`;
}
