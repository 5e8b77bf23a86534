// A change that the controller never heard of, or heard of and did not answer.

import { managerOf } from "../../data/managers.ts";
import type { FieldChanges } from "../../proxy/traffic.ts";
import { type Delivery, objectKey, type SeenRequest } from "../../proxy/traffic.ts";
import { listSome } from "../../util/words.ts";
import type { Activity } from "../activity.ts";
import type { Subject } from "../evidence.ts";
import { type Cause, type Evidence, type KnownObject, titleOf } from "../evidence.ts";

const proxied = ({ controllers }: Evidence) => controllers.filter(({ isProxied }) => isProxied);

/** What the step did, and what someone did to an object of the controller's that a check is about. */
function outsideChanges(evidence: Evidence): (KnownObject & { isDeletion: boolean })[] {
  const toChildren = evidence.subjects.flatMap(({ name, object, problem }) => {
    const last = proxied(evidence).flatMap(({ objects }) => objects.get(objectKey(name))?.writes.at(-1) ?? []);
    if (last.length === 0 || last.some(({ verb }) => verb === "delete")) return [];
    const byTests = ({ path }: { path: readonly (string | number)[] }) =>
      object && /^(seatrial|kubectl.*)$/.test(managerOf(object, path) ?? "");
    return !object || problem.differences?.some(byTests) ? { ...name, isDeletion: !object } : [];
  });
  return [...toChildren, ...evidence.stepWrites];
}

export function unwatchedChanges(evidence: Evidence): Cause[] {
  const controllers = proxied(evidence);
  const since = evidence.stepStartedAt;
  // A controller that has answered was woken by something, so what it does not watch is no trouble.
  const isAwake = controllers.some((one) => writesIn(one, evidence, since).some(({ isEffective }) => isEffective));
  if (isAwake || controllers.every(({ watches }) => watches.size === 0)) return [];
  const changes = outsideChanges(evidence);
  const isHeard = (change: KnownObject) =>
    controllers.some((one) => one.deliveriesSince(since).some((sent) => objectKey(sent) === objectKey(change)));
  if (changes.some(isHeard)) return [];
  const who = controllers.length === 1 ? `${controllers[0]?.title} does not watch` : "no controller watches";
  return changes.flatMap((change): Cause[] => {
    const done = `${titleOf(change)} was ${change.isDeletion ? "deleted" : "changed"}`;
    const watches = controllers.flatMap((one) => one.watchesOf(change));
    const elsewhere = controllers
      .flatMap((one) => [...one.watches.values()])
      .filter(({ group, resource }) => group === change.group && resource === change.resource);
    if (watches.some(({ selector }) => !selector)) return [];
    const lines =
      watches.length > 0
        ? [`${done}, and the watch of ${change.resource} misses it: its selector is ${watches[0]?.selector}`]
        : elsewhere.length > 0
          ? [
              `${done}, and ${who} ${change.resource} in ${change.namespace}, only in ${listSome(
                elsewhere.map(({ namespace }) => `${namespace}`),
                3,
              )}`,
            ]
          : [
              `${done}, and ${who} ${change.resource}, so it was never told`,
              `in controller-runtime, add Owns() or Watches() for ${change.kind}`,
            ];
    return [{ key: `unwatched ${change.resource}`, lines }];
  });
}

const writesIn = (controller: Activity, { isOwn }: Evidence, since: number) =>
  controller.writesSince(since).filter(isOwn);

export function unansweredChanges(evidence: Evidence): Cause[] {
  const { stepStartedAt, subjects } = evidence;
  const causes = proxied(evidence).flatMap((controller): Cause[] => {
    const writes = writesIn(controller, evidence, stepStartedAt);
    const isOwn = (sent: Delivery) =>
      writes.some(
        (write) =>
          objectKey(write) === objectKey(sent) &&
          (sent.type === "deleted" ? write.verb === "delete" : write.version === sent.version),
      );
    const byOthers = controller.deliveriesSince(stepStartedAt).filter((one) => evidence.isOwn(one) && !isOwn(one));
    const known = new Set(outsideChanges(evidence).map(objectKey));
    const news = byOthers.filter((one) => one.type !== "changed" || one.changes?.length !== 0);
    const sent =
      news.findLast((one) => known.has(objectKey(one))) ?? news.find(({ type }) => type !== "created") ?? news[0];
    if (!sent) return [];
    const answers = writes.filter(({ from }) => from >= sent.at - 1);
    const effective = answers.filter(({ isEffective }) => isEffective);
    const untouched = subjects.filter(({ name }) => !effective.some((write) => objectKey(write) === objectKey(name)));
    const told = `${controller.title} was sent ${describeDelivery(sent)}`;
    const key = `silence ${controller.title}`;
    if (answers.length === 0) return [{ key, lines: [`${told}, and wrote nothing`, whyUnanswered] }];
    if (effective.length === 0)
      return [{ key, lines: [`${told}, and its writes since changed nothing (${listWrites(answers)})`] }];
    if (untouched.length === 0 || sent.type === "created") return [];
    const undone = ({ name, object, problem }: Subject) =>
      `${problem.isUnwanted && !problem.notes?.length ? "delete" : object ? "change" : "create"} ${titleOf(name)}`;
    const left = listSome([...new Set(untouched.map(undone))], 3);
    return [{ key, lines: [`${told}, and did not ${left}`, `it wrote only ${listWrites(effective)}`] }];
  });
  return causes;
}

/** A status that does not follow what the controller was sent about a child's. */
export function staleStatuses(evidence: Evidence): Cause[] {
  const awaited = evidence.subjects
    .flatMap(({ problem }) => problem.differences ?? [])
    .filter(({ path }) => path[0] === "status");
  const isAwaitedValue = ({ path, after }: FieldChanges[number]) =>
    awaited.some((one) => one.expected === after && path === `status.${one.path.at(-1)}`);
  const isReadiness = ({ path }: FieldChanges[number]) => awaited.length > 0 && /ready|available/i.test(path);
  return proxied(evidence).flatMap((controller): Cause[] => {
    const wroteAt = writesIn(controller, evidence, evidence.caseStartedAt).at(-1)?.from ?? Infinity;
    const sent = controller
      .deliveriesSince(evidence.stepStartedAt)
      .filter((one) => evidence.isOwn(one) && !evidence.subjects.some(({ name }) => objectKey(name) === objectKey(one)))
      .findLast(({ statusChanges }) => statusChanges?.some((one) => isAwaitedValue(one) || isReadiness(one)));
    const exact = sent?.statusChanges?.filter(isAwaitedValue) ?? [];
    // A later write may come from a reconcile that began earlier. It counts against us unless it lacks that very value.
    if (!sent || (sent.at < wroteAt && exact.length === 0)) return [];
    const told = describeDelivery({
      ...sent,
      changes: exact.length > 0 ? exact : sent.statusChanges?.filter(isReadiness),
    });
    const answer = sent.at < wroteAt ? "did not write that value" : "wrote nothing";
    return [{ key: "stale", lines: [`${controller.title} was sent ${told}, and ${answer}`, whyUnanswered] }];
  });
}

const whyUnanswered =
  "a predicate may drop the event, no Owns() or Watches() may map it, or the reconciler returns early";

function describeDelivery(sent: Delivery): string {
  if (sent.type !== "changed") return `the ${sent.type === "created" ? "creation" : "deletion"} of ${titleOf(sent)}`;
  const changes = (sent.changes ?? []).map(({ path, before, after }) => `${path}: ${before} → ${after}`);
  return `the change to ${titleOf(sent)}${changes.length > 0 ? ` (${listSome(changes, 2)})` : ""}`;
}

export const listWrites = (writes: SeenRequest[]): string =>
  listSome(
    [...new Set(writes.map((one) => `${one.resource.endsWith("/status") ? "the status of " : ""}${titleOf(one)}`))],
    4,
  );
