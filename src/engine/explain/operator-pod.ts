// Finds an operator that runs in the cluster, and reads its log.
import { basename } from "node:path";
import { getList, getPath, getString, type JsonMap } from "../../data/json.ts";
import { containerStatuses, formatQuery, groupOf, isBuiltIn, nameOf, queryFor } from "../../data/objects.ts";
import { isPlaceholderLog } from "../../data/simulated.ts";
import { Activity } from "../../diagnose/activity.ts";
import { readLog } from "../../kube/logs.ts";
import { now } from "../../util/clock.ts";
import { clusterOf, type Scope } from "../scope.ts";
import { isOfAnotherCase } from "./other-cases.ts";

export interface OperatorPod {
  activity: Activity;
  /** What it printed during the step. */
  lines: string[];
}

const maxPods = 2000;
const maxTried = 3;
const tailLines = 2000;
const notOperators = /^(seatrial|kube.*|k3s|helm)$/;

/** `objects` are those of the case, whose field managers and API groups say who the operator is. */
export async function readOperatorPods(objects: JsonMap[], scope: Scope): Promise<OperatorPod[]> {
  const groups = objects.map((one) => queryFor(one).apiVersion).filter((version) => !isBuiltIn(version));
  if (groups.length === 0) return [];
  const { client } = clusterOf(scope);
  const list = (apiVersion: string, kind: string) =>
    client.list({ apiVersion, kind }, scope.signal, maxPods).then(
      (listing) => listing.objects,
      () => [],
    );
  const [pods, leases] = await Promise.all([list("v1", "Pod"), list("coordination.k8s.io/v1", "Lease")]);
  const managers = objects
    .flatMap((one) => getList(one, "metadata", "managedFields"))
    .map((entry) => getString(entry, "manager") ?? "")
    .filter((manager) => manager && !notOperators.test(manager));
  const scored = pods
    .map((pod) => ({ pod, ...scoreOf(pod, leases, managers, groups.map(groupOf)) }))
    .filter(({ score }) => score >= 2)
    .sort((a, b) => b.score - a.score)
    .slice(0, maxTried);
  const read = await Promise.all(scored.map(({ pod, container }) => readPod(pod, container, scope)));
  // Half of all operators call their program `manager`, so where several fit, the log itself decides.
  const mentioning = read.flat().filter(({ lines }) => lines.some((line) => line.includes(scope.namespace)));
  const [best, next] = scored;
  if (mentioning.length > 0 || !best || best.score === next?.score) return mentioning;
  return (await isOfAnotherCase(best.pod, scope)) ? [] : (read[0] ?? []);
}

function scoreOf(pod: JsonMap, leases: JsonMap[], managers: string[], groups: string[]) {
  // A holder is the pod's name, often with a random suffix.
  const held = leases
    .filter((lease) => [queryFor(pod).namespace, "kube-system"].includes(queryFor(lease).namespace))
    .filter((lease) => getString(lease, "spec", "holderIdentity")?.split("_")[0] === nameOf(pod));
  const domains = groups.map((group) => group.split(".").slice(-2).join("."));
  const containers = getList(pod, "spec", "containers");
  const isManager = (container: (typeof containers)[number]) => {
    const [program, image] = [getString(container, "command", 0) ?? "", getString(container, "image") ?? ""];
    const names = [basename(program), getString(container, "name"), basename(image).replace(/[:@].*/, "")];
    return managers.some((manager) => names.includes(manager));
  };
  const managing = containers.find(isManager);
  const score =
    (managing ? 2 : 0) +
    (held.length > 0 ? 1 : 0) +
    (held.some((lease) => domains.some((domain) => nameOf(lease).endsWith(domain))) ? 2 : 0) +
    (/operator|controller/.test(nameOf(pod)) ? 1 : 0);
  const container = managing ?? containers.find((one) => !/proxy/.test(getString(one, "name") ?? ""));
  return {
    score: nameOf(pod).startsWith("kube-") && !managing ? 0 : score,
    container: getString(container, "name") ?? "",
  };
}

async function readPod(pod: JsonMap, container: string, scope: Scope): Promise<OperatorPod[]> {
  const { client } = clusterOf(scope);
  const query = queryFor(pod);
  const status = containerStatuses(pod).find((one) => nameOf({ metadata: one }) === container);
  const sinceSeconds = Math.ceil((now() - scope.stepStartedAt) / 1000) + 1;
  const request = { namespace: query.namespace ?? "", pod: nameOf(pod), container, limitBytes: 4 * 2 ** 20, tailLines };
  // One that crashed has its panic in the log of its run before.
  const runs = getPath(status, "lastState", "terminated") ? [true, false] : [false];
  const texts = await Promise.all(
    runs.map((previous) =>
      readLog(client, { ...request, previous, sinceSeconds: previous ? undefined : sinceSeconds }, scope.signal).catch(
        () => "",
      ),
    ),
  );
  const endedAt = Date.parse(getString(status, "lastState", "terminated", "finishedAt") ?? "");
  const isRecent =
    getPath(status, "state", "waiting") || endedAt >= client.connection.serverTime() - sinceSeconds * 1000;
  const lines = texts
    .filter((text, i) => text !== "" && !isPlaceholderLog(text) && (!runs[i] || isRecent))
    .flatMap((text) => scope.run.secrets.hideIn(text).trimEnd().split("\n"));
  if (lines.length === 0) return [];
  const activity = new Activity(`the operator (${formatQuery(query)})`, false);
  activity.log.read(lines, now());
  return [{ activity, lines }];
}
