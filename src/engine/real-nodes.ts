// A simulated node proves nothing about a container, so a case that rests on one fails.

import type { JsonMap } from "../data/json.ts";
import { getList, getMap, getPath, getString } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import { everyNamespace, formatObject, isBuiltIn, kindOf, nameOf } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import { Failure } from "../data/problem.ts";
import type { Refusal } from "../data/simulated.ts";
import { refusalText } from "../data/simulated.ts";
import type { Client } from "../kube/client.ts";
import { hasStatus } from "../kube/errors.ts";
import { retry } from "../kube/retry.ts";
import type { Check } from "../plan/checks.ts";
import type { Command } from "../plan/command.ts";
import type { Source } from "../util/errors.ts";
import { isGeneratedName } from "./namespace-names.ts";
import type { Scope } from "./scope.ts";
import { clusterOf } from "./scope.ts";

const readTimeoutMs = 30_000;
const jobResult = /succeeded|complet|failed|SuccessCriteriaMet/i;
const podResult = /Succeeded|Failed|terminated|exitCode|Completed/;
const waitsForResult = /\bwait\b[\s\S]*(condition[= ]["']?(complete|failed)|succeeded)|\.status\.(succeeded|failed)\b/i;
const opensStream = /\b(exec|attach|port-forward|cp|debug)\b/;

export function needsRealNodes(reason: string, source: Source | undefined, more: string[] = []): Problem {
  const advice =
    "run it with --containers, or on a cluster with real nodes; to skip it elsewhere, give a seatrial/v1 TestStep requires.realNodes: true";
  return { message: `needs real nodes: ${reason}`, ...(source && { source }), notes: [advice, ...more] };
}

/** Throws if a check speaks of the result of a Job or Pod that the case made itself, and whose outcome nobody set. */
export async function requireRealResults(checks: readonly Check[], scope: Scope): Promise<void> {
  for (const check of checks) {
    if (check.type === "command") continue;
    const { statusText = "", queries = [], isAbsence, source } = check;
    for (const query of queries) {
      // Such a check guards whatever the operator makes.
      if (isAbsence && query.name === undefined && query.labels === undefined) continue;
      await requireRealResult(query, statusText, source, scope);
    }
  }
}

/** The same for a command such as `kubectl wait --for=condition=complete job/check`. */
export async function requireRealResultsOf({ text, source }: Command, scope: Scope): Promise<void> {
  if (!waitsForResult.test(text)) return;
  const isNamed = (object: JsonMap) => /\s(--all\b|-l\s|--selector|-f\s)/.test(text) || text.includes(nameOf(object));
  if (/\bjobs?\b|\s-f\s/i.test(text))
    await requireRealResult({ apiVersion: "batch/v1", kind: "Job" }, text, source, scope, isNamed);
  if (/\bpods?\b/i.test(text)) await requireRealResult({ apiVersion: "v1", kind: "Pod" }, text, source, scope, isNamed);
}

async function requireRealResult(
  query: Query,
  text: string,
  source: Source | undefined,
  scope: Scope,
  isMeant = (_object: JsonMap) => true,
): Promise<void> {
  const kind = isBuiltIn(query.apiVersion) ? query.kind.toLowerCase() : "";
  const isResult = kind === "job" ? jobResult.test(text) : kind === "pod" && podResult.test(text);
  if (!isResult && !(kind === "pod" && /ready/i.test(text))) return;
  const { client, simulation } = clusterOf(scope);
  if (!(await simulation.exists())) return;
  const namespace =
    query.namespace === undefined || query.namespace === everyNamespace ? scope.namespace : query.namespace;
  const unjudged = await retry(readTimeoutMs, scope.signal, async (signal) => {
    const { objects } = await client.read({ ...query, namespace }, signal);
    for (const object of objects.filter(isMeant)) {
      const pod = kind === "job" ? podOf(object) : object;
      if (!isResult && !hasExecProbe(pod)) continue;
      if ((await isOwn(object, client, scope, signal)) && !(await scope.run.options.isInjected?.(client, pod, signal)))
        return object;
    }
    return undefined;
  }).catch((error) => (hasStatus(error, 403) ? undefined : Promise.reject(error)));
  if (!unjudged) return;
  const what = isResult ? "the result" : "the readiness probe";
  const stand = `to say how it ends instead, annotate the pod with seatrial/${isResult ? 'exit-code: "0"' : "fault: none"}`;
  throw new Failure(
    needsRealNodes(`this checks ${what} of ${formatObject(unjudged)}, whose containers never ran`, source, [stand]),
  );
}

function podOf(job: JsonMap): JsonMap {
  const identity = { name: `${nameOf(job)}-xxxxx`, namespace: getString(job, "metadata", "namespace") ?? "" };
  return {
    metadata: { ...getMap(job, "spec", "template", "metadata"), ...identity },
    spec: getPath(job, "spec", "template", "spec") ?? { containers: [] },
  };
}

const hasExecProbe = (pod: JsonMap) =>
  getList(pod, "spec", "containers").some(
    (one) => getPath(one, "readinessProbe", "exec") ?? getPath(one, "startupProbe", "exec"),
  );

/** Whether the case's own steps or commands made it, and not the operator. */
async function isOwn(object: JsonMap, client: Client, scope: Scope, signal: AbortSignal): Promise<boolean> {
  const [owner] = getList(object, "metadata", "ownerReferences");
  if (owner && ["Job", "CronJob"].includes(kindOf(owner))) {
    const namespace = getString(object, "metadata", "namespace");
    const query = { apiVersion: "batch/v1", kind: kindOf(owner), name: getString(owner, "name"), namespace };
    const parent = await client.peek(query, signal);
    return parent !== undefined && isOwn(parent, client, scope, signal);
  }
  const writers = getList(object, "metadata", "managedFields").filter((entry) => getPath(entry, "fieldsV1", "f:spec"));
  return !owner && writers.some((entry) => /^(seatrial|kubectl.*|oc|helm)$/.test(getString(entry, "manager") ?? ""));
}

/**
 * Throws if the nodes have refused something since then, whatever the command made of that. Without a command, it looks
 * for what the case's background commands were refused, and for faults that could not be injected.
 */
export async function requireNoRefusal(since: number, scope: Scope, command?: Command, output = ""): Promise<void> {
  const { simulation } = clusterOf(scope);
  if (!(await simulation.exists())) return;
  const { text = "", source } = command ?? {};
  const isPrivate = (namespace: string) => namespace === scope.namespace && !scope.namespaceIsShared;
  const isControllers = ({ at, namespace, pod }: Refusal) =>
    scope.run.options.activities?.some((one) => one.connectedToPod(namespace, pod, at));
  const isOurs = (refusal: Refusal) => {
    const { at, namespace, what } = refusal;
    if (at < since || (what === "fault") !== (command === undefined)) return false;
    // The nodes list only the latest refusal for a pod, so a controller's may hide that of a command.
    if (what !== "fault" && !opensStream.test(text) && isControllers(refusal)) return false;
    if (isPrivate(namespace)) return true;
    // Elsewhere, other cases may have asked.
    if (what === "fault" || isGeneratedName(namespace)) return namespace === scope.namespace;
    return opensStream.test(text) || (scope.run.parallel === 1 && namespace === scope.namespace);
  };
  const refusal = (await simulation.refusals(scope.signal)).find(isOurs);
  if (refusal?.what === "fault")
    throw new Failure({ message: `Pod ${refusal.pod} did not get its fault: ${refusal.message}` });
  if (!refusal && !output.includes(refusalText)) return;
  const what = refusal ? `${refusal.what} to Pod ${refusal.pod}` : "a connection to a pod";
  throw new Failure({
    ...needsRealNodes(`${what} was refused, since no container runs on a simulated node`, source),
    output: output || undefined,
  });
}
