// Readiness probes for the control plane. A probe rejects with what is still missing.

import { Agent, request } from "node:https";
import { getList, getString, type Json, parseJson } from "../data/json.ts";
import { conditionOf } from "../data/objects.ts";
import { replyTo } from "../util/http.ts";
import type { AdminAccess } from "./credentials.ts";

const coreApi = "/api/v1/namespaces";
const orphans = `${coreApi}/kube-system/configmaps`;
const orphan = {
  metadata: {
    name: "seatrial-readiness",
    ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: "seatrial-absent", uid: "absent" }],
  },
};

const trialPods = `${coreApi}/kube-system/pods`;
const trialPod = {
  metadata: { name: "seatrial-readiness" },
  spec: { containers: [{ name: "trial", image: "trial" }], terminationGracePeriodSeconds: 0 },
};

const lateTasks = ["rbac/bootstrap-roles", "scheduling/bootstrap-system-priority-classes"]
  .map((hook) => `exclude=poststarthook/${hook}`)
  .join("&");

export const isReady = (object: Json): boolean => conditionOf(object, "Ready", "True") !== undefined;

export class Probes {
  readonly #server: string;
  readonly #agent: Agent;
  #madeOrphan = false;
  #madeTrialPod = false;

  constructor({ server, authority, certificate, key }: AdminAccess) {
    this.#server = server;
    // Trusting only our own authority, we cannot mistake another run's server on this port for ours.
    this.#agent = new Agent({ ca: authority, cert: certificate, key, keepAlive: true });
  }

  /** With `hasRoles`, it does not wait for the two tasks that begin by sleeping for a second. */
  async apiServer(signal: AbortSignal, hasRoles = false): Promise<void> {
    await this.#expect(200, hasRoles ? `/readyz?${lateTasks}` : "/readyz", signal);
    for (const name of ["default", "kube-system"]) await this.#expect(200, `${coreApi}/${name}`, signal);
  }

  /** The controller manager's own health check passes before its controllers have synced, so this looks at their work. */
  async controllers(signal: AbortSignal): Promise<void> {
    // 409 means that an earlier attempt timed out here, but succeeded on the server.
    if (!this.#madeOrphan) await this.#expect([201, 409], orphans, signal, orphan);
    this.#madeOrphan = true;
    await this.#expect(200, `${coreApi}/default/serviceaccounts/default`, signal);
    await this.#expect(200, `${coreApi}/default/configmaps/kube-root-ca.crt`, signal);
    await this.#expect(404, `${orphans}/${orphan.metadata.name}`, signal);
    // `view` is gathered into `edit`, and that into `admin`, last of all.
    const admin = parseJson(await this.#expect(200, "/apis/rbac.authorization.k8s.io/v1/clusterroles/admin", signal));
    if (!getList(admin, "rules").some((rule) => getList(rule, "resources").includes("pods/log"))) {
      throw new Error("the admin role is not yet aggregated");
    }
  }

  /** A node is usable once the controller manager has removed its initial not-ready taint. */
  async nodes(count: number, signal: AbortSignal): Promise<void> {
    const nodes = getList(parseJson(await this.#expect(200, "/api/v1/nodes", signal)), "items");
    const usable = nodes.filter((node) => isReady(node) && getList(node, "spec", "taints").length === 0);
    if (usable.length < count) throw new Error(`${usable.length} of ${count} nodes are ready`);
  }

  /** Takes a pod through the scheduler and a node, and deletes it. */
  async pods(signal: AbortSignal): Promise<void> {
    if (!this.#madeTrialPod) await this.#expect([201, 409], trialPods, signal, trialPod);
    this.#madeTrialPod = true;
    const path = `${trialPods}/${trialPod.metadata.name}`;
    const pod = parseJson(await this.#expect(200, path, signal));
    if (!isReady(pod))
      throw new Error(`a trial pod is not ${getString(pod, "spec", "nodeName") ? "ready" : "scheduled"}`);
    this.#madeTrialPod = false;
    await this.#expect(200, path, signal, undefined, "DELETE");
  }

  async version(signal?: AbortSignal): Promise<string> {
    return getString(parseJson(await this.#expect(200, "/version", signal)), "gitVersion") ?? "of unknown version";
  }

  close(): void {
    this.#agent.destroy();
  }

  async #expect(
    status: number | number[],
    path: string,
    signal: AbortSignal | undefined,
    post?: Json,
    method = post ? "POST" : "GET",
  ): Promise<string> {
    const headers = { "content-type": "application/json" };
    const outgoing = request(this.#server + path, { agent: this.#agent, method, headers, signal });
    const { status: answered, text: body } = await replyTo(outgoing, post ? JSON.stringify(post) : undefined);
    if ([status].flat().includes(answered)) return body;
    const failedChecks = body.match(/^\[-\]\S+/gm) ?? [];
    throw new Error([`${path} answers ${answered}`, ...failedChecks].join(" "));
  }
}
