import { getKey, getPath, getString, type Json } from "../../data/json.ts";
import { containerStatuses } from "../../data/objects.ts";
import { count } from "../../util/words.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { podKind } from "../watching/kinds.ts";
import { earlierStatus, podLocator, restartsOf } from "../watching/pods.ts";
import type { Update } from "../watching/watches.ts";

const checks = {
  crashes: { name: "containers do not crash repeatedly", heading: "a container crashed repeatedly" },
  memory: { name: "no container runs out of memory", heading: "a container ran out of memory" },
};
const minCrashesReported = 2;

export function restarts(context: BuiltInContext): BuiltIn {
  const { recorder, settings } = context;
  /** By pod, then by container. */
  const crashes = new Map<string, Map<string, number>>();

  const onContainer = (update: Update, container: Json) => {
    const { uid, at } = update;
    const name = getString(container, "name") ?? "";
    const earlier = earlierStatus(update, container);
    const added = restartsOf(container) - restartsOf(earlier);
    const isKilled = isOutOfMemory(container, "state") && !isOutOfMemory(earlier, "state");
    const wasKilled = isOutOfMemory(container, "lastState") && (added > 0 || !isOutOfMemory(earlier, "lastState"));
    if (added <= 0 && !isKilled && !wasKilled) return;
    const [key, locator] = [`${uid} ${name}`, podLocator(update, name)];
    const subject = `the container ${name} of ${update.subject}`;
    if (isKilled || wasKilled) {
      recorder.finding({ check: checks.memory.name, key, message: `${subject} was OOMKilled`, from: at, locator });
    }
    if (added <= 0) return;
    const exit = getPath(container, "lastState", "terminated");
    const code = getKey(exit, "exitCode");
    const how = exit ? `exit code ${code}, ${getString(exit, "reason") ?? "no reason"}` : "no exit code";
    context.mark(at, {
      lane: "pods",
      subject: `${locator.namespace}/${locator.name}`,
      level: code === 0 ? "info" : "error",
      reason: "ContainerExit",
      message: `${name} restarted after ${how}`,
      locator,
    });
    if (code === 0) return;
    const ofPod = crashes.get(uid) ?? new Map<string, number>();
    const times = (ofPod.get(name) ?? 0) + added;
    crashes.set(uid, ofPod.set(name, times));
    const isMinor = times <= settings.thresholds.restarts;
    if (isMinor && times < minCrashesReported) return;
    const message = `${subject} crashed ${count(times, "time")}, last with ${how}`;
    recorder.finding({ check: checks.crashes.name, key, message, from: at, locator, isMinor });
  };

  return {
    checks: Object.values(checks),
    startCollection: () =>
      context.watch(podKind, (update) => {
        if (update.type === "deleted") crashes.delete(update.uid);
        else if (update.type !== "existing")
          for (const one of containerStatuses(update.object)) onContainer(update, one);
      }),
  };
}

function isOutOfMemory(container: Json | undefined, state: "state" | "lastState"): boolean {
  return getString(container, state, "terminated", "reason") === "OOMKilled";
}
