import { getKey, getPath, getString, type Json, type JsonMap } from "../../data/json.ts";
import { conditionOf, containerStatuses } from "../../data/objects.ts";
import { count } from "../../util/words.ts";
import { failed, numberAt, pending, type Readiness, ready, reasonIn } from "./state.ts";

const permanentFailure = /^(CrashLoopBackOff|InvalidImageName|ErrImageNeverPull)$/;

/** Unlike kstatus, which calls a pod that ended in failure current, this calls it failed. */
export function podReadiness(pod: JsonMap): Readiness {
  const phase = getString(pod, "status", "phase");
  if (phase === "Succeeded" || (phase === "Running" && conditionOf(pod, "Ready", "True"))) return ready;
  const statuses = containerStatuses(pod);
  const troubles = statuses.flatMap((status) => describeContainer(status) ?? []);
  if (phase === "Failed") return failed(troubles[0] ?? (reasonIn(pod.status) || "it failed"));
  const looping = statuses.find((status) => getString(status, "state", "waiting", "reason")?.match(permanentFailure));
  if (looping) return failed(describeContainer(looping) ?? "");
  const unscheduled = conditionOf(pod, "PodScheduled", "False");
  if (unscheduled) return pending(reasonIn(unscheduled) || "not scheduled");
  if (!getString(pod, "spec", "nodeName")) return pending("not scheduled to any node");
  return pending(troubles[0] ?? (reasonIn(conditionOf(pod, "Ready")) || `its phase is ${phase ?? "not set"}`));
}

function describeContainer(status: Json): string | undefined {
  if (getKey(status, "ready") === true) return undefined;
  const name = `container ${getString(status, "name")}`;
  const [waiting, ended] = [getPath(status, "state", "waiting"), getPath(status, "state", "terminated")];
  if (ended) return numberAt(ended, "exitCode") === 0 ? undefined : `${name} ${describeEnd(ended)}`;
  if (getString(waiting, "reason") === "PodInitializing") return undefined;
  const last = getPath(status, "lastState", "terminated");
  const past = last
    ? `; after ${count(numberAt(status, "restartCount") ?? 0, "restart")}, it last ${describeEnd(last)}`
    : "";
  if (!waiting) return `${name} runs, but is not ready${past}`;
  // With a last exit to show, the back-off's own message adds only identifiers.
  return `${name}: ${(last ? getString(waiting, "reason") : reasonIn(waiting)) || "waiting"}${past}`;
}

function describeEnd(end: Json): string {
  const reason = reasonIn(end);
  return `exited with status ${numberAt(end, "exitCode")}${reason ? ` (${reason})` : ""}`;
}
