import { queryFor } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import type { Activity } from "../../diagnose/activity.ts";
import { describeHotLoop } from "../../diagnose/causes/hot-loop.ts";
import { titleOf } from "../../diagnose/evidence.ts";
import { placeOf } from "../../diagnose/log-reader.ts";
import type { Operators } from "../../engine/operators.ts";
import type { Client } from "../../kube/client.ts";
import { normalizeText } from "../state/fields.ts";
import type { WorkloadOutcome } from "../state/outcome.ts";
import { isConflict, type Observation } from "./observation.ts";

// What the controllers' logs and traffic say has gone wrong in one run, and bringing back one that has ended.

export type Breakdown = NonNullable<WorkloadOutcome["breakdown"]>;

/** A panic since then. Without a namespace in its log line, it could be any run's. */
export function panicSince(
  activities: readonly Activity[],
  since: number,
  namespace: string,
): (Breakdown & { isCertain: boolean }) | undefined {
  const panic = activities
    .flatMap(({ log }) => log.errors)
    .findLast((error) => error.isPanic && error.to >= since && (error.namespace || namespace) === namespace);
  if (!panic) return undefined;
  const text = normalizeText(panic.text, namespace);
  return { type: "panic", text, place: placeOf(panic) ?? text.replace(/\d+/g, "N"), isCertain: !!panic.namespace };
}

export function loopSince(
  activities: readonly Activity[],
  since: number,
  observation: Observation,
): Breakdown | undefined {
  for (const activity of activities) {
    const loop = [...activity.hotLoops.loops.values()].find(
      ({ write }) => write.from >= since && observation.owns(write),
    );
    if (!loop) continue;
    const [text = "", place = ""] = [describeHotLoop(activity, loop).lines[0], titleOf(loop.write)].map((one = "") =>
      normalizeText(one, observation.namespace),
    );
    return { type: "loop", text, place };
  }
  return undefined;
}

/** Errors about this namespace that were logged again and again. */
export function errorsSince(activities: readonly Activity[], since: number, namespace: string): string[] {
  return activities
    .flatMap(({ log }) => log.errors)
    .filter(
      (error) => error.to >= since && error.count > 2 && error.line.includes(namespace) && !isConflict(error.text),
    )
    .map(({ text }) => text);
}

const webhookKinds = ["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"];

/** What killed the controller must go first, or it would kill it again. Its dead webhooks would refuse that. */
export async function revive(
  operators: Operators,
  client: Client,
  sweepAll: () => Promise<unknown>,
  signal: AbortSignal,
) {
  const lists = await Promise.all(
    webhookKinds.map((kind) => client.list({ apiVersion: "admissionregistration.k8s.io/v1", kind }, signal)),
  );
  const configurations = lists.flatMap(({ objects }) => objects);
  const setWebhooks = (keep: boolean) =>
    Promise.all(
      configurations.map((one) =>
        client.patch(queryFor(one), { webhooks: keep ? (one.webhooks ?? null) : null }, { signal }),
      ),
    );
  await setWebhooks(false);
  await sweepAll();
  await setWebhooks(true);
  await operators.restart({ crash: true });
}

/** For a controller that ended with no panic that its log would be known by. */
export function deathOf({ message, cause, output = "" }: Problem): Breakdown {
  const text = cause?.split("\n")[0] ?? output.split("\n").find((line) => /Error|Exception/.test(line)) ?? message;
  return { type: "panic", text, place: text.replace(/\d+/g, "N") };
}
