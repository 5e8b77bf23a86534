import { getKey, getString, type JsonMap } from "../../data/json.ts";
import { conditionOf, containerStatuses, isTerminating } from "../../data/objects.ts";
import { formatDuration } from "../../util/time.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { Spans } from "../framework/spans.ts";
import { podKind } from "../watching/kinds.ts";
import { podLocator } from "../watching/pods.ts";
import type { Update } from "../watching/watches.ts";

interface State {
  reason: string;
  detail?: string;
  /** `now` is reported however brief it is. `if it lasts` is normal unless it takes too long. */
  trouble?: "now" | "if it lasts";
}

interface Trouble {
  /** Not the update, which holds whole objects. */
  about: Pick<Update, "uid" | "subject" | "locator">;
  state: State;
  from: number;
}

const onTheWay = new Set(["ContainerCreating", "PodInitializing"]);
// Pods are unschedulable for a moment while a volume is bound or a node is added.
const briefMs = 5000;

export function podLifecycle(context: BuiltInContext): BuiltIn {
  const spans = new Spans(context.recorder);
  const troubles = new Map<string, Trouble>();

  const judge = ({ about, state, from }: Trouble, to: number, isUnresolved: boolean) => {
    const isMinor = to - from <= context.settings.thresholds.podWait;
    const neverPlaced = isUnresolved && state.reason === "Unschedulable" && to - from > briefMs;
    if (isMinor && state.trouble !== "now" && !neverPlaced) return;
    const long = isMinor ? "" : ` for ${formatDuration(to - from)}`;
    const message = `${about.subject} was ${state.reason}${long}${state.detail ? `: ${state.detail}` : ""}`;
    context.recorder.finding({ key: about.uid, message, from, to, locator: about.locator, isMinor });
  };

  const onPod = (update: Update) => {
    const { type, object, uid, subject, locator, at } = update;
    const state = stateOf(object);
    const level = state.trouble === "now" || state.reason === "Unschedulable" ? "warning" : "info";
    const message = state.detail ? `${state.reason}: ${state.detail}` : state.reason;
    const row = `${locator.namespace}/${locator.name}`;
    const span = { lane: "pods", subject: row, from: at, level, message, reason: state.reason } as const;
    const isNewState = type !== "deleted" && spans.enter(uid, { ...span, locator: podLocator(update) });
    if (type === "deleted") spans.leave(uid, at);
    const earlier = troubles.get(uid);
    if (earlier && (type === "deleted" || !state.trouble)) {
      judge(earlier, at, type === "deleted" || state.reason === "Terminating");
      troubles.delete(uid);
    } else if (state.trouble && isNewState && type !== "existing") {
      // A failing pull alternates between two reasons, which count as one wait.
      const trouble = { about: { uid, subject, locator }, state, from: earlier?.from ?? at };
      if (state.reason === "Evicted") return judge({ ...trouble, from: at }, at, true);
      troubles.set(uid, trouble);
      judge(trouble, at, false);
    }
  };

  return {
    checks: [{ name: "pods start", heading: "a pod was slow to start, did not start or was evicted" }],
    whenDisruptive: "observe",
    startCollection() {
      context.watch(podKind, onPod);
      context.every(1000, () => {
        for (const trouble of troubles.values()) judge(trouble, context.now(), true);
      });
    },
    constructComputedIntervals: (_, run) => spans.unfinished(run.to),
    evaluate(_, run) {
      for (const trouble of troubles.values()) judge(trouble, run.to, true);
    },
  };
}

function stateOf(pod: JsonMap): State {
  const { status } = pod;
  const phase = getString(status, "phase") ?? "Pending";
  if (getKey(status, "reason") === "Evicted") {
    return { reason: "Evicted", detail: getString(status, "message"), trouble: "now" };
  }
  if (isTerminating(pod)) return { reason: "Terminating" };
  if (phase === "Succeeded" || phase === "Failed") return { reason: phase };
  const waits = containerStatuses(pod).flatMap((container) => getKey(getKey(container, "state"), "waiting") ?? []);
  const stuck = waits.find((wait) => !onTheWay.has(getString(wait, "reason") || "ContainerCreating"));
  if (stuck) return { reason: getString(stuck, "reason") ?? "", detail: getString(stuck, "message"), trouble: "now" };
  if (conditionOf(pod, "Ready", "True")) return { reason: "Ready" };
  if (phase !== "Pending") return { reason: "NotReady" };
  const scheduled = conditionOf(pod, "PodScheduled");
  if (getKey(scheduled, "reason") === "Unschedulable") {
    return { reason: "Unschedulable", detail: getString(scheduled, "message"), trouble: "if it lasts" };
  }
  if (waits.some((wait) => getKey(wait, "reason") === "ContainerCreating")) {
    return { reason: "ContainerCreating", trouble: "if it lasts" };
  }
  // Not reported: a bare control plane has no scheduler or kubelet, so its pods stay pending.
  return {
    reason: waits.length > 0 ? "PodInitializing" : getString(pod, "spec", "nodeName") ? "Scheduled" : "Pending",
  };
}
