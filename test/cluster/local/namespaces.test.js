import { once } from "node:events";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { expect, vi } from "vitest";
import { startControlPlane } from "../../../src/local/control-plane.ts";
import { createAuthority } from "../../../src/local/pki.ts";
import { eventually, Space, test, workload } from "./support.js";

const held = (name) => ({ metadata: { name, finalizers: ["example.com/hold"] } });
const release = (space, name) => space.patch("ConfigMap", name, { metadata: { finalizers: null } });
const remove = (space) => space.delete("Namespace", space.namespace);
const untilRemoved = (space) => space.untilGone("Namespace", space.namespace);

/** Has `decide` admit the operation on the ConfigMap `reviewed`, and gives the function that ends that. */
async function webhook(space, operation, decide) {
  const authority = await createAuthority("webhook");
  const { key, certificate: cert } = await authority.issueServer(["127.0.0.1"]);
  const probed = vi.fn(() => true);
  const server = createServer({ key, cert }, async (incoming, reply) => {
    const { apiVersion, kind, request } = await json(incoming);
    const { name } = (request.object ?? request.oldObject).metadata;
    const allowed = request.dryRun
      ? probed()
      : name !== "reviewed" || request.operation !== operation || (await decide());
    reply.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, allowed } }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const type = { apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration" };
  const hook = {
    name: "review.example.com",
    clientConfig: { url: `https://127.0.0.1:${server.address().port}`, caBundle: btoa(authority.certificate) },
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": space.namespace } },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE", "DELETE"] }],
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    timeoutSeconds: 30,
  };
  await space.client.create(type, { metadata: { name: space.namespace }, webhooks: [hook] });
  await eventually(async () => {
    await space.client.create(space.query("ConfigMap"), { metadata: { name: "probe" } }, undefined, { dryRun: true });
    expect(probed).toHaveBeenCalled();
  });
  return async () => {
    await space.client.delete({ ...type, name: space.namespace });
    server.close();
  };
}

test.concurrent("a deleted namespace leaves no object of any kind", async ({ space }) => {
  await space.create("Deployment", workload("web", { replicas: 2 }));
  await space.create("Service", {
    metadata: { name: "web" },
    spec: { selector: { app: "web" }, ports: [{ port: 1 }] },
  });
  await space.create("Secret", { metadata: { name: "s" } });
  await space.until("Deployment", "web", { status: { readyReplicas: 2 } });

  expect(await space.kubectl(`delete namespace ${space.namespace}`)).toMatchObject({ code: 0 });

  const { client, namespace } = space;
  const kinds = (await client.discovery.allResources(AbortSignal.timeout(30_000))).filter(
    ({ namespaced, verbs, apiVersion }) => namespaced && verbs.includes("list") && !apiVersion.includes("example"),
  );
  expect(kinds.length).toBeGreaterThan(20);
  for (const kind of kinds)
    await eventually(async () => expect((await client.list({ ...kind, namespace })).objects).toEqual([]));
});

test.concurrent("a finalizer holds it, with the conditions that Kubernetes' own controller gives", async ({
  space,
  onTestFinished,
}) => {
  const stock = await startControlPlane({ controllerManager: true });
  const other = await new Space(stock.kubeconfig).open();
  onTestFinished(() => stock.stop().finally(other.close));
  const [ours, theirs] = await Promise.all(
    [space, other].map(async (one) => {
      for (const name of ["a", "b"]) await one.create("ConfigMap", held(name));
      await remove(one);
      const condition = { type: "NamespaceFinalizersRemaining", status: "True" };
      const { status } = await one.untilCondition("Namespace", one.namespace, condition);
      return status.conditions.map(({ lastTransitionTime: _, ...rest }) => rest);
    }),
  );
  expect(ours).toEqual(theirs);

  await release(space, "a");
  const message = "Some resources are remaining: configmaps. has 1 resource instances";
  await space.untilCondition("Namespace", space.namespace, { message });
  await release(space, "b");
  await untilRemoved(space);
});

test.concurrent("pods go before the rest", async ({ space }) => {
  await space.pod("slow", { "stop-delay": "forever" }, { terminationGracePeriodSeconds: 600 });
  await space.create("Secret", { metadata: { name: "s" } });
  await space.untilReady("slow");
  await remove(space);
  await space.untilCondition("Namespace", space.namespace, { type: "NamespaceContentRemaining", status: "True" });
  expect(await space.get("Secret", "s")).toBeDefined();
  await space.delete("Pod", "slow", { gracePeriodSeconds: 0 });
  await untilRemoved(space);
});

test.concurrent("what was deleted before the namespace has 5 s to be finalized beside its Secret", async ({
  space,
}) => {
  await space.create("Secret", { metadata: { name: "s" } });
  await space.create("ConfigMap", held("a"));
  await space.delete("ConfigMap", "a");
  const before = performance.now();
  await remove(space);
  await space.untilGone("Secret", "s");
  expect(performance.now() - before).toBeGreaterThan(4900);
  await release(space, "a");
  await untilRemoved(space);
});

test.concurrent("another's finalizer on the namespace itself stays", async ({ space }) => {
  const name = `${space.namespace}-held`;
  await space.create("Namespace", { metadata: { name }, spec: { finalizers: ["example.com/hold"] } });
  await space.delete("Namespace", name);
  const namespace = await space.until("Namespace", name, { spec: { finalizers: ["example.com/hold"] } });
  expect(namespace.status.conditions.map(({ status }) => status)).toEqual(Array(5).fill("False"));
  await space.client.replace(space.query("Namespace", name), { ...namespace, spec: {} }, { subresource: "finalize" });
});

test.concurrent("a refused deletion holds it, and is named", async ({ space }) => {
  const end = await webhook(space, "DELETE", () => false);
  try {
    await space.create("ConfigMap", { metadata: { name: "reviewed" } });
    await remove(space);
    const message = expect.stringContaining('admission webhook "review.example.com" denied');
    await space.untilCondition("Namespace", space.namespace, { type: "NamespaceDeletionContentFailure", message });
  } finally {
    await end();
  }
  await untilRemoved(space);
});

test.concurrent("an object that a webhook lets in after the namespace has gone is finalized too", async ({ space }) => {
  const end = await webhook(space, "CREATE", async () => {
    await remove(space);
    await untilRemoved(space);
    return true;
  });
  await space.create("ConfigMap", held("reviewed")).finally(end);
  await space.until("ConfigMap", "reviewed", { metadata: { deletionTimestamp: expect.any(String) } });
  await release(space, "reviewed");
  await untilRemoved(space);
  expect(await space.list("ConfigMap")).toEqual([]);
});
