// When each program is of use. A probe rejects with what is still missing.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import { getList, getString, type Json, parseJson } from "../data/json.ts";
import type { Access } from "./credentials.ts";

const coreApi = "/api/v1/namespaces";
const orphans = `${coreApi}/kube-system/configmaps`;
const orphan = {
  metadata: {
    name: "seatrial-readiness",
    ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: "seatrial-absent", uid: "absent" }],
  },
};

export class Probes {
  readonly #server: string;
  readonly #agent: Agent;
  #madeOrphan = false;

  constructor({ server, authority, certificate, key }: Access) {
    this.#server = server;
    // Trusting only our own authority, we cannot mistake another run's server on this port for ours.
    this.#agent = new Agent({ ca: authority, cert: certificate, key, keepAlive: true });
  }

  async apiServer(signal: AbortSignal): Promise<void> {
    await this.#expect(200, "/readyz", signal);
    for (const name of ["default", "kube-system"]) await this.#expect(200, `${coreApi}/${name}`, signal);
  }

  /** The controller manager's own health check passes before its controllers have synced, so this looks at their work. */
  async controllers(signal: AbortSignal): Promise<void> {
    // 409 follows an attempt that we gave up on and the server did not.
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
  ): Promise<string> {
    const outgoing = request(this.#server + path, {
      agent: this.#agent,
      method: post ? "POST" : "GET",
      headers: { "content-type": "application/json" },
      signal,
    });
    // After the response has begun, a failure shows in reading it.
    outgoing.on("error", () => {}).end(post && JSON.stringify(post));
    const [response] = (await once(outgoing, "response")) as [IncomingMessage];
    const body = await text(response);
    if ([status].flat().includes(response.statusCode ?? 0)) return body;
    const failedChecks = body.match(/^\[-\]\S+/gm) ?? [];
    throw new Error([`${path} answers ${response.statusCode}`, ...failedChecks].join(" "));
  }
}
