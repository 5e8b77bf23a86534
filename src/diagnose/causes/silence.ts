// A change that the controller was sent, and did not answer.
import type { JsonMap } from "../../data/json.ts";
import { findInJson, formatPath, getKey, getList, getString } from "../../data/json.ts";
import { managerOf } from "../../data/managers.ts";
import { formatObject, kindOf } from "../../data/objects.ts";
import { formatValue } from "../../data/values.ts";
import { type Delivery, type FieldChanges, objectKey, type SeenRequest } from "../../proxy/traffic.ts";
import { listSome } from "../../util/words.ts";
import type { Activity } from "../activity.ts";
import { type Cause, type Evidence, type KnownObject, type Subject, titleOf } from "../evidence.ts";
import { pendingRequest } from "./unanswered.ts";

export const proxied = ({ controllers }: Evidence) => controllers.filter(({ isProxied }) => isProxied);

/** What the step did, and what someone did to an object of the controller's that a check is about. */
export function outsideChanges(evidence: Evidence): (KnownObject & { isDeletion: boolean })[] {
  const toChildren = evidence.subjects.flatMap(({ name, object, problem }) => {
    const last = proxied(evidence).flatMap(({ objects }) => objects.get(objectKey(name))?.writes.at(-1) ?? []);
    if (last.length === 0 || last.some(({ verb }) => verb === "delete")) return [];
    const byTests = ({ path }: { path: readonly (string | number)[] }) =>
      object && /^(seatrial|kubectl.*)$/.test(managerOf(object, path) ?? "");
    return !object || problem.differences?.some(byTests) ? { ...name, isDeletion: !object } : [];
  });
  return [...toChildren, ...evidence.stepWrites];
}

export const writesIn = (controller: Activity, { isOwn }: Evidence, since: number) =>
  controller.writesSince(since).filter(isOwn);

/** The change by others that the controller should have answered. */
function latestNews(controller: Activity, evidence: Evidence): Delivery | undefined {
  const writes = writesIn(controller, evidence, evidence.stepStartedAt);
  // An object also goes when the controller takes its finalizer off.
  const removes = ({ verb, changes }: SeenRequest) =>
    verb === "delete" || changes?.some(({ path }) => path === "metadata.finalizers");
  // The answer to that write has the version that the object had before, so the order must tell.
  const isEcho = (sent: Delivery) =>
    writes.some(
      (write) =>
        write.from <= sent.at &&
        objectKey(write) === objectKey(sent) &&
        (sent.type === "deleted" ? removes(write) : write.isEffective && write.version === sent.version),
    );
  // Where only a namespace's end is awaited, a controller that watches namespaces owes no answer.
  const isKubernetesTurn = (sent: Delivery) =>
    sent.kind === "Namespace" && isDeletion(sent) && evidence.subjects.every(({ name }) => name.kind === "Namespace");
  const known = new Set(outsideChanges(evidence).map(objectKey));
  const news = controller
    .deliveriesSince(evidence.stepStartedAt)
    .filter((one) => evidence.isOwn(one) && !isEcho(one) && (one.type !== "changed" || one.changes?.length !== 0))
    .filter((one) => !isKubernetesTurn(one));
  return news.findLast((one) => known.has(objectKey(one))) ?? news.find(({ type }) => type !== "created") ?? news[0];
}

export function unansweredChanges(evidence: Evidence): Cause[] {
  return proxied(evidence).flatMap((controller): Cause[] => {
    const sent = latestNews(controller, evidence);
    const lines = sent && describeAnswer(controller, sent, evidence);
    if (!sent || !lines) return [];
    const [answer, ...details] = lines;
    const told = `${controller.title} was sent ${describeDelivery(sent)}, and ${answer}`;
    return [{ key: `silence ${controller.title}`, lines: [told, ...details] }];
  });
}

/** Undefined if it did answer, as far as can be told. */
function describeAnswer(controller: Activity, sent: Delivery, evidence: Evidence): string[] | undefined {
  // It did answer, and a fault cut that short.
  if (controller.injected.some((one) => one.from >= evidence.stepStartedAt && evidence.isOwn(one))) return undefined;
  if (pendingRequest(controller, evidence)) return undefined;
  const answers = writesIn(controller, evidence, sent.at - 1);
  const effective = answers.filter(({ isEffective }) => isEffective);
  const untouched = evidence.subjects.filter(
    ({ name }) => !effective.some((one) => objectKey(one) === objectKey(name)),
  );
  const owners = untouched.flatMap((subject) => ownershipFault(subject) ?? []).slice(0, 1);
  if (answers.length === 0) return ["wrote nothing", ...(owners.length > 0 ? owners : [whyUnanswered])];
  const inVain = answers.findLast((one) => untouched.some(({ name }) => objectKey(name) === objectKey(one)));
  if (inVain)
    return [`its ${inVain.verb} of ${titleOf(inVain)} changed nothing`, "it sent no change, or only what was there"];
  if (effective.length === 0) return [`its writes since changed nothing (${listWrites(answers)})`];
  if (sent.type === "created") return undefined;
  const only = `it wrote only ${listWrites(effective)}`;
  const undone = ({ name, object, problem }: Subject) =>
    `${problem.isUnwanted && !problem.notes?.length ? "delete" : object ? "change" : "create"} ${titleOf(name)}`;
  if (untouched.length > 0) return [`did not ${listSome([...new Set(untouched.map(undone))], 3)}`, only, ...owners];
  const behind = childLeftBehind(sent, evidence.objects);
  return behind ? [`did not change ${behind}`, only] : undefined;
}

/** A child that still has the old value, in a field of the same name. */
function childLeftBehind({ kind, name, changes = [] }: Delivery, objects: JsonMap[]): string | undefined {
  const isChild = (object: JsonMap) =>
    getList(object, "metadata", "ownerReferences").some(
      (one) => kindOf(one) === kind && getString(one, "name") === name,
    );
  for (const child of objects.filter(isChild)) {
    for (const { path, before } of changes) {
      const found = findInJson(getKey(child, "spec") ?? null, (value, at) => {
        return path.endsWith(`.${at.at(-1)}`) && formatValue(value) === before;
      });
      if (found) return `${formatObject(child)}, which still has ${formatPath(["spec", ...found])}: ${before}`;
    }
  }
  return undefined;
}

/** Owns() and IsControlledBy() follow only the owner reference that is marked as the controller. */
function ownershipFault({ object }: Subject): string | undefined {
  const owners = getList(object, "metadata", "ownerReferences");
  if (!object || owners.length === 0 || owners.some((one) => getKey(one, "controller") === true)) return undefined;
  return `the owner reference of ${formatObject(object)} lacks controller: true, which Owns() and IsControlledBy() need`;
}

/** A status that does not follow what the controller was sent about a child's. */
export function staleStatuses(evidence: Evidence): Cause[] {
  const awaited = evidence.subjects
    .flatMap(({ problem }) => problem.differences ?? [])
    .filter(({ path }) => path[0] === "status");
  const isAwaitedValue = ({ path, after }: FieldChanges[number]) =>
    awaited.some((one) => one.expected === after && path === `status.${one.path.at(-1)}`);
  const isReadiness = ({ path }: FieldChanges[number]) => awaited.length > 0 && /ready|available|replicas/i.test(path);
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

const isDeletion = ({ type, changes }: Delivery) =>
  type === "deleted" || !!changes?.some(({ path }) => path === "metadata.deletionTimestamp");

function describeDelivery(sent: Delivery): string {
  if (sent.type === "created") return `the creation of ${titleOf(sent)}`;
  if (isDeletion(sent)) return `the deletion of ${titleOf(sent)}`;
  const changes = (sent.changes ?? []).map(({ path, before, after }) => `${path}: ${before} → ${after}`);
  return `the change to ${titleOf(sent)}${changes.length > 0 ? ` (${listSome(changes, 2)})` : ""}`;
}

export const listWrites = (writes: SeenRequest[]): string =>
  listSome(
    [...new Set(writes.map((one) => `${one.resource.endsWith("/status") ? "the status of " : ""}${titleOf(one)}`))],
    4,
  );
