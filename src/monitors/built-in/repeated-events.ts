import { getPath, getString, type JsonMap } from "../../data/json.ts";
import { formatQuery } from "../../data/objects.ts";
import { BoundedMap } from "../../util/collections.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { eventKind } from "../watching/kinds.ts";
import type { Update } from "../watching/watches.ts";

export function repeatedEvents(context: BuiltInContext): BuiltIn {
  // Keyed by object and message, because some recorders create a new Event each time.
  const seen = new BoundedMap<string, { times: number; from: number }>(2000);

  const onEvent = ({ type, object, before, at, locator: { namespace } }: Update) => {
    const added = timesOf(object) - (before ? timesOf(before) : 0);
    if (type === "existing" || type === "deleted" || added <= 0) return;
    const about = (field: string) => getString(object, "involvedObject", field) ?? "";
    const locator = { kind: about("kind"), name: about("name"), ...(namespace && { namespace }) };
    const subject = formatQuery({ apiVersion: "", ...locator, namespace: about("namespace") });
    const reason = getString(object, "reason") ?? "";
    const text = `${reason}: ${getString(object, "message")?.trim() ?? ""}`;
    const key = `${namespace} ${subject} ${about("uid")} ${text}`;
    const { times: earlier = 0, from = at } = seen.get(key) ?? {};
    const times = earlier + added;
    seen.set(key, { times, from });
    const max = context.settings.thresholds.repeatedEvents;
    const level = times > max ? "error" : object.type === "Warning" ? "warning" : "info";
    const message = times > 1 ? `${text} (${times} times)` : text;
    context.mark(at, { lane: "events", subject, level, reason, message, locator });
    if (times <= max) return;
    const summary = `an Event about ${subject} came ${times} times, and ${max} are tolerated: ${text}`;
    context.recorder.finding({ key, message: summary, from, to: at, locator });
  };

  return {
    checks: [{ name: "no Event repeats pathologically", heading: "an Event repeated too often" }],
    whenDisruptive: "observe",
    startCollection: () => context.watch(eventKind, onEvent),
  };
}

/** An Event that was written through events.k8s.io has only `series.count`. */
function timesOf(event: JsonMap): number {
  return Math.max(Number(getPath(event, "series", "count") ?? 0), Number(event.count ?? 0), 1);
}
