import { getPath, getString, type JsonMap } from "../../data/json.ts";
import { conditionOf } from "../../data/objects.ts";
import type { Observation } from "../api.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { Spans } from "../framework/spans.ts";
import { nodeKind } from "../watching/kinds.ts";
import type { Update } from "../watching/watches.ts";

const pressures = ["MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable"];

export function nodeState(context: BuiltInContext): BuiltIn {
  const spans = new Spans(context.recorder);
  /** A node that is joining, or was down before the run, is not the run's fault. */
  const everHealthy = new Set<string>();
  const ongoing = new Map<string, Observation>();
  let hasNodes = false;

  const extend = (uid: string, to: number) => {
    const finding = ongoing.get(uid);
    if (finding) context.recorder.finding({ ...finding, to });
  };

  const onNode = ({ type, object, uid, subject, locator: named, at }: Update) => {
    hasNodes = true;
    const locator = { ...named, node: named.name };
    const faults = faultsOf(object);
    const isCordoned = getPath(object, "spec", "unschedulable") === true;
    const reason = [...faults, ...(isCordoned ? ["Cordoned"] : [])].join(",") || "Ready";
    const level = faults.length > 0 ? "error" : isCordoned ? "warning" : "info";
    const span = { lane: "nodes", subject: named.name, from: at, level, reason, message: reason, locator } as const;
    if (type !== "deleted" && !spans.enter(uid, span)) return;
    extend(uid, at);
    const from = ongoing.get(uid)?.from ?? at;
    ongoing.delete(uid);
    if (type === "deleted") {
      spans.leave(uid, at);
      everHealthy.delete(uid);
    } else if (faults.length === 0) everHealthy.add(uid);
    // One that was cordoned first is being taken down on purpose.
    else if (everHealthy.has(uid) && !isCordoned) {
      ongoing.set(uid, {
        key: `${uid} ${from}`,
        message: `${subject} turned unhealthy: ${faults.join(", ")}`,
        from,
        locator,
      });
      extend(uid, at);
    }
  };

  return {
    checks: [{ name: "nodes stay healthy", heading: "a node became unhealthy" }],
    whenDisruptive: "observe",
    startCollection: () => context.watch(nodeKind, onNode),
    constructComputedIntervals: (_, run) => spans.unfinished(run.to),
    evaluate(_, run) {
      for (const uid of ongoing.keys()) extend(uid, run.to);
      if (!hasNodes) context.inconclusive("the cluster has no nodes");
    },
  };
}

function faultsOf(node: JsonMap): string[] {
  const ready = getString(conditionOf(node, "Ready"), "status");
  const readiness = ready === "True" ? [] : [ready === "Unknown" ? "Unreachable" : "NotReady"];
  return [...readiness, ...pressures.filter((type) => conditionOf(node, type, "True"))];
}
