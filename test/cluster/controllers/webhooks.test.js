import { fileURLToPath } from "node:url";
import { describe, expect } from "vitest";
import { apiOf, eventually, unique } from "../../support/api.js";
import { configMap, script, test, v1 } from "../../support/cli.js";
import { crdOf, crdsPath } from "../../support/crds.js";
import { answer, startFaultProxy, when } from "../../support/fault-proxy.js";
import { bare, command, writeSuite } from "./support.js";

const server = fileURLToPath(new URL("webhook-server.js", import.meta.url));
const serving = (webhooks = {}) => [{ name: "op", command: `"${process.execPath}"`, args: [server], webhooks }];
const pathOf = (kind, name = "") =>
  `/apis/admissionregistration.k8s.io/v1/${kind.toLowerCase()}webhookconfigurations/${name}`;
const crdPath = (name = "") => `${crdsPath}/${name}`;
const service = (path, name = "webhook-service") => ({ service: { name, namespace: "system", path } });

/** It sees only ConfigMaps with its own label, as the cluster is shared. */
const admission = (kind, name, clientConfig) => ({
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: `${kind}WebhookConfiguration`,
  metadata: { name },
  webhooks: [
    {
      name: "colours.example.com",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig,
      objectSelector: { matchLabels: { hook: name } },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], resources: ["configmaps"], operations: ["CREATE"] }],
    },
  ],
});
const coloured = (hook, colour) => configMap(`${hook}-${colour}`, { colour }, { labels: { hook } });

const ruler = (group, conversion) => crdOf(group, "Ruler", { versions: ["v1", "v2"], conversion });
const converting = (group) => ({
  "00-create.yaml": { apiVersion: `${group}/v2`, kind: "Ruler", metadata: { name: "a" }, spec: { metres: 2 } },
  "00-assert.yaml": { apiVersion: `${group}/v1`, kind: "Ruler", metadata: { name: "a" }, spec: { centimetres: 200 } },
});
const inCluster = {
  strategy: "Webhook",
  webhook: { conversionReviewVersions: ["v1"], clientConfig: service("/convert") },
};

describe.concurrent("admission webhooks", () => {
  test("are active from the first step, do not hinder the set-up, and are removed", async ({ project }) => {
    const name = unique("hook");
    const steps = {
      "00-reject.yaml": v1.testStep({ reject: [{ object: coloured(name, "red"), message: "red is not allowed" }] }),
      "01-create.yaml": coloured(name, "blue"),
      "01-assert.yaml": configMap(`${name}-blue`, { stamp: "mutated" }),
    };
    const files = {
      "set-up/a.yaml": [admission("Mutating", name, service("/mutate")), coloured(name, "green")],
      "webhook/manifests.yaml": admission("Validating", name, service("/validate")),
      "webhook/kustomization.yaml": "resources: [manifests.yaml]\n",
    };
    const suite = { manifestDirs: ["set-up"], controllers: serving({ manifests: "webhook" }) };
    const { code, output } = await writeSuite(project, suite, steps, files).run(command, bare);
    expect(code, output).toBe(0);
    for (const kind of ["Mutating", "Validating"]) expect(await apiOf("bare").get(pathOf(kind, name))).toBeUndefined();
  });

  test("that the cluster had before are put back, even when the controller dies", async ({ project }) => {
    const name = unique("hook");
    const configuration = admission("Validating", name, service("/validate"));
    const before = await apiOf("bare").create(pathOf("Validating"), configuration);
    const suite = { controllers: serving({ manifests: "hook.yaml" }) };
    const steps = { "00-create.yaml": coloured(name, "fatal") };
    const { code, output } = await writeSuite(project, suite, steps, { "hook.yaml": configuration }).run(command, bare);
    expect(code, output).toBe(1);
    expect(output).toContain("the controller op exited with status 9 during the run");
    const after = await apiOf("bare").get(pathOf("Validating", name));
    expect([after.metadata.uid, after.webhooks]).toEqual([before.metadata.uid, before.webhooks]);
  });

  test("are removed after seatrial is killed", async ({ project }) => {
    const name = unique("hook");
    const files = { "hook.yaml": admission("Validating", name, service("/validate")) };
    const steps = { "00-wait.yaml": script("touch ../../ran; sleep 99") };
    const run = writeSuite(project, { controllers: serving({ manifests: "hook.yaml" }) }, steps, files).start(
      command,
      bare,
    );
    await eventually(() => expect(project.has("ran"), run.output()).toBe(true));
    const live = await apiOf("bare").get(pathOf("Validating", name));
    expect(live.webhooks[0].clientConfig.url).toMatch(/^https:\/\/127\.0\.0\.1:\d+\/validate$/);
    run.child.kill("SIGKILL");
    await eventually(async () => expect(await apiOf("bare").get(pathOf("Validating", name))).toBeUndefined());
  });

  test("of another Service are left as they are", async ({ project }) => {
    const [ours, theirs] = [unique("hook"), unique("hook")];
    const files = {
      "set-up/a.yaml": [
        admission("Mutating", ours, service("/mutate")),
        admission("Mutating", theirs, service("/x", "other")),
      ],
    };
    const suite = { manifestDirs: ["set-up"], controllers: serving({ services: ["webhook-service"] }) };
    const steps = { "00-assert.yaml": admission("Mutating", theirs, service("/x", "other")) };
    const { code, output } = await writeSuite(project, suite, steps, files).run(command, bare);
    expect(code, output).toBe(0);
    expect(await apiOf("bare").get(pathOf("Mutating", ours))).toBeUndefined();
  });

  test("are never installed for a controller that does not serve them", async ({ project }) => {
    const name = unique("hook");
    const controllers = [
      { name: "op", command: "sleep 99", ready: { timeout: "500ms" }, webhooks: { manifests: "hook.yaml" } },
    ];
    const files = { "hook.yaml": admission("Validating", name, service("/validate")) };
    const { code, output } = await writeSuite(project, { controllers }, { "00-a.yaml": configMap("a") }, files).run(
      command,
      bare,
    );
    expect(code, output).toBe(1);
    expect(output).toMatch(/waiting for its webhook server.*ECONNREFUSED/s);
    expect(await apiOf("bare").get(pathOf("Validating", name))).toBeUndefined();
  });

  test("are refused, with the cluster's own untouched, when the API server cannot reach us", async ({ project }) => {
    const name = unique("hook");
    // What an API server in a container answers.
    const message = 'Internal error occurred: failed calling webhook "canary.seatrial.invalid": connection refused';
    const refusal = answer(500, { kind: "Status", code: 500, message });
    const proxy = await startFaultProxy("bare", [when(({ query }) => query.has("dryRun"), refusal)]);
    const files = { "hook.yaml": admission("Validating", name, service("/validate")), config: proxy.kubeconfig };
    writeSuite(project, { controllers: serving({ manifests: "hook.yaml" }) }, { "00-a.yaml": configMap("a") }, files);
    const { code, output } = await project.run(command, { env: { KUBECONFIG: project.path("config") } });
    proxy.close();
    expect(code, output).toBe(1);
    expect(output).toContain("the API server cannot reach 127.0.0.1 of this machine");
    expect(proxy.requests.filter(({ path, body }) => `${path}${body}`.includes(name))).toEqual([]);
    expect(proxy.requests.some(({ method, path }) => method === "DELETE" && path.includes("canary"))).toBe(true);
  });

  test("must exist, if a controller is said to serve some", async ({ project }) => {
    const { code, output } = await writeSuite(project, { controllers: serving() }, { "00-a.yaml": configMap("a") }).run(
      command,
      bare,
    );
    expect(code, output).toBe(1);
    expect(output).toContain("no configuration or CRD of crdDir or manifestDirs calls it");
  });
});

describe.concurrent("conversion webhooks", () => {
  test.for([
    ["its manifest names a Service", inCluster, false],
    ["webhooks.convert names it", undefined, true],
  ])("serve a new CRD when %s, and leave it with none", async ([, conversion, isNamed], { project }) => {
    const group = `${unique("g")}.example.com`;
    const suite = { crdDir: "crds", controllers: serving(isNamed ? { convert: [`rulers.${group}`] } : {}) };
    writeSuite(project, suite, converting(group), { "crds/ruler.yaml": ruler(group, conversion) });
    const { code, output } = await project.run(command, bare);
    expect(code, output).toBe(0);
    expect((await apiOf("bare").get(crdPath(`rulers.${group}`))).spec.conversion).toEqual({ strategy: "None" });
    await apiOf("bare").delete(crdPath(`rulers.${group}`));
  });

  test("serve a CRD that the cluster already has, and give it back its own", async ({ project }) => {
    const group = `${unique("g")}.example.com`;
    const before = await apiOf("bare").create(crdPath(), ruler(group, inCluster));
    const suite = { controllers: serving({ convert: [`rulers.${group}`] }) };
    const { code, output } = await writeSuite(project, suite, converting(group)).run(command, bare);
    expect(code, output).toBe(0);
    expect((await apiOf("bare").get(crdPath(`rulers.${group}`))).spec.conversion).toEqual(before.spec.conversion);
    await apiOf("bare").patch(crdPath(`rulers.${group}`), {
      spec: { conversion: { strategy: "None", webhook: null } },
    });
    await apiOf("bare").delete(crdPath(`rulers.${group}`));
  });
});
