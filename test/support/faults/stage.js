// What the suites under faults find in the cluster: a namespace of bystanders, a custom kind, and a small operator.
// None of it goes through the proxy.
import { randomBytes } from "node:crypto";
import { Agent } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { operate, send as sendWith } from "./operator.js";

export const finalizer = "example.com/operator";

const rbac = "/apis/rbac.authorization.k8s.io/v1";
const crds = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** `admin` is options for `https.request`. */
export async function setStage(admin) {
  const home = `stage-${randomBytes(4).toString("hex")}`;
  const group = `${home}.example.com`;
  const agent = new Agent({ keepAlive: true });
  const widgets = `/apis/${group}/v1/namespaces/${home}/widgets`;
  const configMaps = (namespace) => `/api/v1/namespaces/${namespace}/configmaps`;

  const send = (...words) => sendWith({ ...admin, agent }, ...words);

  /** The server may be restarting, or not serve a new kind yet. */
  async function insist(...words) {
    for (const deadline = Date.now() + 120_000; ; await sleep(200)) {
      try {
        return await send(...words);
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }

  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  await send("POST", crds, {
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, schema }],
    },
  });
  await send("POST", "/api/v1/namespaces", { metadata: { name: home } });
  // Unlike the administrator, this user depends on RBAC, which a server that has just started has yet to load.
  await send("POST", `${rbac}/clusterrolebindings`, {
    metadata: { name: home },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ apiGroup: "rbac.authorization.k8s.io", kind: "User", name: home }],
  });
  const bystanders = [
    await send("POST", configMaps(home), { metadata: { name: "bystander" }, data: { owner: "someone else" } }),
    await insist("POST", widgets, { apiVersion: `${group}/v1`, kind: "Widget", metadata: { name: "bystander" } }),
  ];

  let isOver = false;
  const operating = operate({ ...admin, agent }, home, () => isOver);

  const listed = async (path) => (await insist("GET", path)).items.map(({ metadata }) => ({ path, ...metadata }));
  return {
    home,
    group,
    insist,
    upstream: { ...admin, headers: { "impersonate-user": home } },
    /** What is left of the run with this id, whose objects have the tag in their names, and what it must not have taken. */
    async damage(tag, runId) {
      const paths = ["/api/v1/namespaces", `${rbac}/clusterroles`, configMaps(home), widgets];
      const all = (await Promise.all(paths.map(listed))).flat();
      const left = all.filter(({ name, labels }) => name.includes(tag) || labels?.["seatrial/run"] === runId);
      const lost = bystanders.filter(({ metadata }) => !all.some(({ uid }) => uid === metadata.uid));
      return {
        left: left.map(({ path, name }) => `${path}/${name}`),
        lost: lost.map(({ kind }) => `the bystander ${kind}`),
      };
    },
    async strike() {
      isOver = true;
      await operating;
      for (const path of [
        `${crds}/widgets.${group}`,
        `${rbac}/clusterrolebindings/${home}`,
        `/api/v1/namespaces/${home}`,
      ])
        await send("DELETE", path);
      agent.destroy();
    },
  };
}
