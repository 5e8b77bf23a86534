import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { OwnerGraph } from "../../../src/engine/explain/owner-graph.ts";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { sharedController } from "../../../src/util/time.ts";
import { eventually, messagesOf, test } from "./support.js";

const leases = "no leader loses its lease";
const leaseApi = "/apis/coordination.k8s.io/v1";
const deprecations = "no deprecated API is used";

// Other tests say `widgets` to kubectl and to Rego, which look for that in every group.
const ownPlural = "oldwidgets";
const deprecatedUses = ({ events }, { group }) =>
  events.filter(({ reason, subject }) => reason === "DeprecatedAPI" && subject.includes(group));

async function lease(lab, holderIdentity, leaseDurationSeconds = 60) {
  const spec = { holderIdentity, leaseDurationSeconds };
  await lab.create(lab.path("leases", "", leaseApi), { metadata: { name: "lock" }, spec });
  return (holder) => lab.patch(lab.path("leases", "lock", leaseApi), { spec: { holderIdentity: holder } });
}

test.concurrent("a holder that freezes loses its lease", async ({ lab }) => {
  await lab.start(["leader-leases"]);
  await lease(lab, "one", 1);
  await lab.untilInterval({ lane: "findings" });
  expect(messagesOf((await lab.finish())[leases])).toEqual([
    `Lease ${lab.namespace}/lock: one did not renew it in 1 s, and lost it`,
  ]);
  expect(lab.intervals("controllers").map(({ message }) => message)).toEqual(["held by one", "no leader"]);
});

test.concurrent("a lease that was stale before the run is no loss", async ({ lab }) => {
  await lease(lab, "one", 1);
  await lab.start(["leader-leases"]);
  await sleep(1500);
  expect((await lab.finish())[leases].status).toBe("passed");
});

test.concurrent.for([
  [["two"], "1m", ["one lost it to two without releasing it"]],
  [["", "two"], "1m", []],
  [["", "two"], "100ms", ["it had no leader for"]],
])("a lease that goes from one to %j, with leaderless %s", async ([holders, leaderless, expected], { lab }) => {
  await lab.start(["leader-leases"], { thresholds: { leaderless } });
  const give = await lease(lab, "one");
  for (const holder of holders) {
    await give(holder);
    await lab.untilInterval({ message: "held by one" });
    await sleep(150);
  }
  if (holders.length > 1) await lab.untilInterval({ message: "no leader" });
  expect(messagesOf((await lab.finish())[leases])).toEqual(expected.map((text) => expect.stringContaining(text)));
});

test.concurrent("a leader whose pod was deleted has lost nothing", async ({ bare }) => {
  await bare.start(["leader-leases", "object-changes"]);
  await bare.create(bare.path("pods"), { metadata: { name: "op" }, spec: { containers: [{ name: "c", image: "c" }] } });
  const give = await lease(bare, "op_1234");
  await bare.delete(bare.path("pods", "op"));
  await bare.untilInterval({ reason: "Deleted" });
  await give("next_5678");
  await bare.untilInterval({ message: "held by op_1234" });
  expect((await bare.finish())[leases].status).toBe("passed");
});

// Nodes are everyone's, so these look only at the findings about their own.
test.concurrent.for([
  ["Ready", "False", false, "NotReady"],
  ["Ready", "Unknown", false, "Unreachable"],
  ["DiskPressure", "True", false, "DiskPressure"],
  ["Ready", "False", true, undefined],
])("a node with %s=%s, cordoned %s, is found %s", async ([type, status, unschedulable, fault], { bare }) => {
  const name = bare.namespace;
  const set = (conditions) => bare.patch(`/api/v1/nodes/${name}/status`, { status: { conditions } });
  const ready = { type: "Ready", status: "True" };
  await bare.start(["node-state"]);
  await bare.createForNow("/api/v1/nodes", { metadata: { name }, spec: { unschedulable } });
  await set([ready]);
  await set(type === "Ready" ? [{ type, status }] : [ready, { type, status }]);
  await set([ready]);
  await bare.delete(`/api/v1/nodes/${name}`);
  await expect
    .poll(() => bare.intervals("nodes").filter(({ subject }) => subject === name), { timeout: 30_000 })
    .toHaveLength(4);
  const own = messagesOf((await bare.finish())["nodes stay healthy"]).filter((text) => text.includes(name));
  expect(own).toEqual(fault ? [`Node ${name} turned unhealthy: ${fault}`] : []);
});

test.concurrent.for([true, false])(
  "a deprecated version that is used (%s) is found, and watches use none",
  async (isUsed, { bare }) => {
    await bare.start(["deprecated-apis", "object-changes"]);
    const widgets = await bare.widgets([{ name: "v1" }, { name: "v2", storage: true, deprecated: true }], ownPlural);
    await widgets.create("w");
    await bare.untilInterval({ subject: `Widget ${bare.namespace}/w` });
    if (isUsed) await bare.client.send("GET", widgets.path("w", "v2"));
    await bare.finish();
    expect(deprecatedUses(bare, widgets).map(({ message }) => message)).toEqual(
      isUsed ? [`something used the deprecated API ${widgets.group}/v2 ${ownPlural}`] : [],
    );
  },
);

test.concurrent("explaining a failure uses no deprecated version", async ({ bare }) => {
  await bare.start(["deprecated-apis"]);
  const widgets = await bare.widgets([{ name: "v1" }, { name: "v2", storage: true, deprecated: true }], ownPlural);
  const widget = await widgets.create("w");
  const { signal } = sharedController();
  const isPreferred = ({ apiVersion }) => apiVersion === `${widgets.group}/v2`;
  await eventually(async () => expect((await bare.client.discovery.allResources(signal)).some(isPreferred)).toBe(true));
  const graph = await OwnerGraph.read(bare.client, bare.namespace, { apiVersion: `${widgets.group}/v2` }, signal);
  expect(graph.all).toEqual([widget]);
  await bare.finish();
  expect(deprecatedUses(bare, widgets)).toEqual([]);
});

test.concurrent("a deprecated version that the garbage collector watches is blamed on nobody", async ({ lab }) => {
  await lab.start(["deprecated-apis"]);
  const widgets = await lab.widgets([{ name: "v1", storage: true, deprecated: true }]);
  await widgets.create("w");
  const result = (await lab.finish())[deprecations];
  expect(deprecatedUses(lab, widgets)).toEqual([]);
  expect(result.status).not.toBe("passed");
});

test.concurrent("watches follow an upgrade that removes their version", async ({ bare }) => {
  await bare.start(["object-changes"]);
  const widgets = await bare.widgets([{ name: "v1", storage: true }, { name: "v2" }]);
  await widgets.create("w");
  await bare.untilInterval({ subject: `Widget ${bare.namespace}/w` });
  const crd = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/widgets.${widgets.group}`;
  const [v1, v2] = (await bare.client.send("GET", crd)).spec.versions;
  await bare.patch(crd, { spec: { versions: [{ ...v1, served: false }, v2] } });
  // The watch that was open may outlive its version, so only one in the new version proves anything.
  await eventually(async () => {
    await sleep(500);
    const { body } = await bare.client.connection.request({ method: "GET", path: "/metrics" });
    expect(body).toMatch(new RegExp(`longrunning_requests{.*group="${widgets.group}".*version="v2"} 1`));
  });
  await bare.delete(widgets.path("w", "v2"));
  await bare.untilInterval({ subject: `Widget ${bare.namespace}/w`, reason: "Deleted" });
  expect(
    bare.intervals("objects").filter(({ reason, locator }) => reason === "Created" && locator.name === "w"),
  ).toHaveLength(1);
});

test.concurrent("a user confined to one namespace gets what it may see, and the reason for the rest", async ({
  lab,
}) => {
  const rbac = "/apis/rbac.authorization.k8s.io/v1";
  const rules = [{ apiGroups: [""], resources: ["configmaps", "pods"], verbs: ["get", "list", "watch"] }];
  await lab.create(lab.path("roles", "", rbac), { metadata: { name: "r" }, rules });
  await lab.create(lab.path("rolebindings", "", rbac), {
    metadata: { name: "r" },
    roleRef: { kind: "Role", name: "r" },
    subjects: [{ kind: "User", name: lab.namespace }],
  });
  const access = loadAccess({ kubeconfig: lab.kubeconfig, as: lab.namespace });
  await lab.start(undefined, { thresholds: { writes: 2, disruption: "1m" } }, access);
  await lab.create(lab.path("configmaps"), { metadata: { name: "c" } });
  for (const n of ["1", "2", "3"]) await lab.patch(lab.path("configmaps", "c"), { data: { n } });
  await lab.untilInterval({ lane: "findings" });
  expect(await lab.finish()).toMatchObject({
    "no controller is in a hot loop": { status: "failed" },
    "pods start": { status: "passed" },
    "the API server stays up on new connections": { status: "passed" },
    "nodes stay healthy": { status: "skipped", reason: "this user may not watch Node" },
    [leases]: { status: "skipped", reason: `this user may not watch Lease in ${lab.namespace}` },
    [deprecations]: { status: "skipped", reason: "this user may not read /metrics" },
  });
  expect(lab.intervals("gaps")).toEqual([]);
});

test.concurrent("by default any namespace is watched, but for another run's", async ({ lab }) => {
  const foreign = `${lab.namespace}-theirs`;
  await lab.start(["object-changes"], { namespaces: undefined });
  await lab.createForNow("/api/v1/namespaces", { metadata: { name: foreign, labels: { "seatrial/run": "other" } } });
  await lab.create(`/api/v1/namespaces/${foreign}/configmaps`, { metadata: { name: "c" } });
  await lab.create(lab.path("configmaps"), { metadata: { name: "c" } });
  await lab.untilInterval({ subject: `ConfigMap ${lab.namespace}/c` });
  await lab.finish();
  expect(JSON.stringify(lab.events)).not.toContain(foreign);
});
