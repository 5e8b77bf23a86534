import { getList, getString, type JsonMap, stringifyJson } from "../../data/json.ts";
import { isTerminating, queryFor, uidOf } from "../../data/objects.ts";
import { UnservedKindError } from "../../kube/errors.ts";
import { sleep, withTimeout } from "../../util/time.ts";
import type { Interval, Observation } from "../api.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { creatorOf, isHarness, isKubernetes, managersOf } from "../watching/changes.ts";
import type { Update } from "../watching/watches.ts";

interface Leftover extends Pick<Update, "subject" | "locator"> {
  object: JsonMap;
  createdAt: number;
  /** Why we think that the run created it. */
  evidence?: string;
}

const moreKinds = [
  { apiVersion: "storage.k8s.io/v1", kind: "StorageClass" },
  { apiVersion: "scheduling.k8s.io/v1", kind: "PriorityClass" },
];
// An operator may still be at work on the run's last deletion.
const settleMs = [0, 250, 500, 1250];
// It has this long while the namespace goes, and gets no less where that is quicker.
const namespaceMs = 5000;
const answerMs = 5000;
const maxConfirmed = 100;
// Even an empty namespace can take over 5 s to go.
const slowNamespaceMs = 30_000;

export function leakedObjects(context: BuiltInContext): BuiltIn {
  const { scope, cases, settings, host } = context;
  const leftovers = new Map<string, Leftover>();
  /** The managers that wrote to an object that a test applied. They are taken for the operators under test. */
  const operators = new Set<string>();
  let leaks: Leftover[] = [];

  const onObject = ({ type, object, uid, subject, locator, at }: Update) => {
    const managers = locator.namespace && scope.isOfCase(locator.namespace) ? managersOf(object) : [];
    // kubectl does not identify an operator, since anybody may use it.
    if (managers.some(isHarness)) for (const one of managers) if (!/^(kubectl|seatrial$)/.test(one)) operators.add(one);
    const known = leftovers.get(uid);
    if (type === "deleted" || goesWithAnother(object, locator)) leftovers.delete(uid);
    else if (known) known.object = object;
    else if (type === "created") leftovers.set(uid, { object, subject, locator, createdAt: at });
  };

  /** An object with an owner, or in a namespace that the run made, is deleted with that owner or namespace. */
  const goesWithAnother = (object: JsonMap, { kind, name, namespace }: Update["locator"]) =>
    getList(object, "metadata", "ownerReferences").length > 0 ||
    (kind === "Namespace" ? scope.ownerOf(name) === "this run" : scope.ownerOf(namespace ?? "") === "this run") ||
    getString(object, "spec", "persistentVolumeReclaimPolicy") === "Delete" ||
    isKubernetes(creatorOf(object)) ||
    (kind === "ServiceAccount" && name === "default");

  const keptNamespaces = () => new Set(cases.attempts.flatMap((one) => (one.isCleanedUp ? [] : one.namespace || [])));

  const evidenceOf = ({ object, subject, locator }: Leftover, named: Set<string>, kept: Set<string>) => {
    const text = stringifyJson(object);
    const namespace = scope.namespaceIn(text, "this run");
    if (namespace) return kept.has(namespace) ? undefined : `it names the namespace ${namespace}`;
    if (kept.size > 0 || scope.namespaceIn(text, "another run")) return undefined;
    if (named.has(locator.name)) return "a test's command created it";
    if (scope.isOfCase(locator.namespace ?? "") && operators.has(creatorOf(object) ?? ""))
      return "the operator under test created it";
    if (!settings.isExclusive) return undefined;
    // Another run's namespace says nothing about one that the user has named as exclusive.
    if (!scope.isClusterShared || settings.namespaces?.includes(locator.namespace ?? ""))
      return "it appeared during the run";
    return void context.inconclusive(`${subject} outlasts the run, but another run shared the cluster`);
  };

  /** kubectl prints `clusterrole.rbac.authorization.k8s.io/viewer created`. */
  const namesCreatedByCommands = async () => {
    const names = new Set<string>();
    for await (const event of host.events()) {
      if (event.type !== "log" || event.kind !== "output" || event.case === undefined) continue;
      for (const [, name = ""] of event.text.matchAll(/^[\w.-]+\/(\S+) (?:created|serverside-applied)$/gm))
        names.add(name);
    }
    return names;
  };

  /**
   * The controller manager makes an account for each controller as it starts it, which kind does not wait for. Such an
   * account names no manager, but Kubernetes has a role of the same name for it.
   */
  const isControllersAccount = async ({ object, locator: { kind, namespace, name } }: Leftover) => {
    if (kind !== "ServiceAccount" || namespace !== "kube-system" || creatorOf(object)) return false;
    const role = { apiVersion: "rbac.authorization.k8s.io/v1", name: `system:controller:${name}` };
    const queries = [
      { ...role, kind: "ClusterRole" },
      { ...role, kind: "Role", namespace },
    ];
    const read = (signal: AbortSignal) => Promise.all(queries.map((query) => host.client.get(query, signal)));
    const roles = await withTimeout(answerMs, undefined, read).catch(() => []);
    return roles.some((one) => getString(one, "metadata", "labels", "kubernetes.io/bootstrapping"));
  };

  const stillThere = async (leftover: Leftover): Promise<Leftover[]> => {
    const read = (signal: AbortSignal) => host.client.get(queryFor(leftover.object), signal);
    const object = await withTimeout(answerMs, undefined, read).catch((error) => {
      if (!(error instanceof UnservedKindError))
        context.inconclusive(`it is not known whether ${leftover.subject} is gone`);
    });
    if (!object || uidOf(object) !== uidOf(leftover.object)) return [];
    const sinceMs = Date.now() - Date.parse(getString(object, "metadata", "deletionTimestamp") ?? "");
    const isOnItsWay = isTerminating(object) && finalizersOf(object).length === 0 && sinceMs < slowNamespaceMs;
    return isOnItsWay ? [] : [{ ...leftover, object }];
  };

  return {
    checks: [{ name: "the run leaves nothing behind", heading: "the run left objects behind" }],
    startCollection() {
      context.watch("objects", onObject);
      // Most leaks are outside the case's namespace, so a user who sees nothing there cannot say that there are none.
      context.watch({ apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRole" }, () => {});
      for (const kind of moreKinds) context.watch(kind, onObject, true);
    },
    async collectData(_, run) {
      const kept = keptNamespaces();
      if (kept.size > 0 && cases.attempts.every(({ isCleanedUp }) => !isCleanedUp)) {
        context.skip("the run keeps what its cases create");
        return [];
      }
      await Promise.all(
        [...leftovers].map(async ([uid, leftover]) => (await isControllersAccount(leftover)) && leftovers.delete(uid)),
      );
      // If a namespace is left behind, it is reported once, without its contents.
      const appeared = new Set([...leftovers.values()].map(({ locator }) => `${locator.kind} ${locator.name}`));
      const candidates = [...leftovers.values()].filter(
        ({ locator }) => !appeared.has(`Namespace ${locator.namespace}`),
      );
      if (candidates.length === 0) return [];
      const named = await namesCreatedByCommands();
      for (const leftover of candidates) leftover.evidence = evidenceOf(leftover, named, kept);
      const excused = ({ subject, createdAt, locator }: Leftover) => context.isExcused(subject, createdAt, locator);
      const ours = candidates.filter(({ evidence }) => evidence);
      leaks = ours.sort((a, b) => Number(excused(a)) - Number(excused(b))).slice(0, maxConfirmed);
      const owedMs = cases.hasRemovedNamespace(scope) ? cases.latestCleanupAt + namespaceMs - context.now() : 0;
      for (const ms of owedMs > 0 ? [...settleMs, owedMs] : settleMs) {
        if (ms > 0 && leaks.every(excused)) break;
        await sleep(ms);
        leaks = (await Promise.all(leaks.map(stillThere))).flat();
      }
      return [...leaks, ...candidates.filter(({ evidence }) => !evidence)].map((leftover) =>
        intervalOf(leftover, run.to),
      );
    },
    evaluate: () => leaks.map(findingOf),
  };
}

/** A terminating pod, volume or CRD has finalizers of Kubernetes' own, which it removes in its own time. */
function finalizersOf(object: JsonMap): string[] {
  const all = getList(object, "metadata", "finalizers").map(String);
  return all.filter((name) => !/^(foregroundDeletion|orphan)$|(^|\.)(kubernetes|k8s)\.io(\/|$)/.test(name));
}

function findingOf({ object, subject, locator, createdAt, evidence }: Leftover): Observation {
  const creator = creatorOf(object);
  const held = finalizersOf(object).join(", ");
  const state = isTerminating(object) ? `is stuck in deletion${held && ` on the finalizer ${held}`}` : "is left behind";
  return {
    message: `${subject}${creator ? `, made by ${creator},` : ""} ${state}: ${evidence}`,
    from: createdAt,
    locator,
  };
}

function intervalOf({ subject, locator, createdAt, evidence }: Leftover, to: number): Interval {
  const where = { lane: "objects", subject, locator, from: createdAt, to };
  return evidence
    ? { ...where, level: "error", reason: "Leaked", message: `left behind: ${evidence}` }
    : {
        ...where,
        level: "info",
        reason: "Remains",
        message: "outlasts the run, but is kept on purpose or may be someone else's",
      };
}
