import { getList, getString } from "../data/json.ts";
import { labelsOf } from "../data/objects.ts";
import { Failure } from "../data/problem.ts";
import { simulatedLabel } from "../data/simulated.ts";
import type { Client } from "../kube/client.ts";
import { retry } from "../kube/retry.ts";
import type { Requirements } from "../plan/plan.ts";
import { UserError } from "../util/errors.ts";
import { count } from "../util/words.ts";
import { clusterOf, type Scope } from "./scope.ts";

const readTimeoutMs = 30_000;

/** The reason to skip, if there is one. Not being able to find out is a failure: a skip could hide anything. */
export async function unmetRequirement(requires: Requirements, scope: Scope): Promise<string | undefined> {
  if (requires.unmet) return requires.unmet;
  try {
    return await retry(readTimeoutMs, scope.signal, (signal) => firstUnmet(requires, clusterOf(scope).client, signal));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new Failure({ message: `cannot tell whether the step may run: ${error.message}`, source: requires.source });
  }
}

async function firstUnmet(requires: Requirements, client: Client, signal: AbortSignal): Promise<string | undefined> {
  const { minNodes = 0, realNodes, apis = [], kubernetesVersion } = requires;
  if (kubernetesVersion) {
    const version = getString(await client.send("GET", "/version", { signal }), "gitVersion") ?? "";
    if (!kubernetesVersion.accepts(version))
      return `needs Kubernetes ${kubernetesVersion.text}, and this is ${version}`;
  }
  for (const api of apis) if (!(await serves(client, api, signal))) return `needs the API ${api}`;
  if (minNodes === 0 && !realNodes) return undefined;
  const { objects: nodes } = await client.list({ apiVersion: "v1", kind: "Node" }, signal);
  if (nodes.length < minNodes) return `needs ${count(minNodes, "node")}, and the cluster has ${nodes.length}`;
  const hasReal = nodes.some((node) => !labelsOf(node)?.[simulatedLabel]);
  return realNodes && !hasReal ? "needs nodes that run containers" : undefined;
}

async function serves(client: Client, api: string, signal: AbortSignal): Promise<boolean> {
  const parts = api.split("/");
  const versionAt = /^v\d+((alpha|beta)\d+)?$/.test(parts[0] ?? "") ? 0 : 1;
  if (parts.length === versionAt) {
    return getList(await client.send("GET", "/apis", { signal }), "groups").some(
      (one) => getString(one, "name") === api,
    );
  }
  const name = parts[versionAt + 1];
  const resources = await client.discovery.resources(parts.slice(0, versionAt + 1).join("/"), signal);
  return resources.some(({ kind, plural }) => name === undefined || name === kind || name === plural);
}
