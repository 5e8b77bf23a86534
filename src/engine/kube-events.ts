// The Events of a case's namespace, for its log.
import { messageOf } from "../data/errors.ts";
import { getPath, getString, type JsonMap } from "../data/json.ts";
import { withTimeout } from "../data/time.ts";
import { hasStatus } from "../kube/errors.ts";
import { log, type Scope } from "./scope.ts";

const lookMs = 5000;
const mostRead = 1000;

export async function logEvents(scope: Scope): Promise<void> {
  const { namespace, signal, run } = scope;
  const read = (apiVersion: string) =>
    withTimeout(lookMs, signal, (bounded) =>
      run.clusters.own.client.list({ apiVersion, kind: "Event", namespace }, bounded, mostRead),
    );
  try {
    // Both groups serve the same Events, and a role may grant either.
    const { objects } = await read("v1").catch((error) =>
      hasStatus(error, 403) ? read("events.k8s.io/v1") : Promise.reject(error),
    );
    const inOrder = objects.sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
    log(scope, inOrder.map(formatEvent).join("\n"), "event");
  } catch (error) {
    if (!signal.aborted) log(scope, `cannot read the namespace's Events: ${messageOf(error)}`);
  }
}

function timeOf(event: JsonMap): string {
  const time = getString(event, "series", "lastObservedTime") ?? getString(event, "lastTimestamp");
  return time ?? getString(event, "metadata", "creationTimestamp") ?? "";
}

function formatEvent(event: JsonMap): string {
  const about = event.involvedObject ?? event.regarding;
  const times = Number(getPath(event, "series", "count") ?? event.count ?? event.deprecatedCount ?? 1);
  const what = `${getString(about, "kind")} ${getString(about, "name")}`;
  const text = String(event.message ?? event.note ?? "").trim();
  return `${event.type ?? "Normal"} ${event.reason ?? ""} ${what}: ${text}${times > 1 ? ` (${times} times)` : ""}`;
}
