import { expect, onTestFinished } from "vitest";
import { apiOf, unique } from "../../support/api.js";
import { configMap, Project, test, testAssert } from "../../support/cli.js";
import { widgets } from "./widgets.js";

const api = apiOf("bare");
const rbac = "/apis/rbac.authorization.k8s.io/v1";
const service = { apiVersion: "v1", kind: "Service", metadata: { name: "w" } };
const mayCreateServices = { apiGroups: [""], resources: ["services"], verbs: ["create"] };

function run(project, options, bug, expected, { timeout = 60 } = {}) {
  const { files, widget } = widgets(options);
  project.write({
    ...files,
    "t/one/00-a.yaml": widget({ spec: { bug } }),
    "t/one/00-assert.yaml": [testAssert({ timeout: 90 }), configMap("done")],
    "t/one/01-assert.yaml": [testAssert({ timeout }), expected],
  });
  return project.run(["test", "--skip-delete", "--record=record"], { cluster: "bare" });
}

test("two runs as one ServiceAccount each have only their own rights, and leave none behind", async ({ project }) => {
  const [account, other] = [unique("op"), new Project()];
  onTestFinished(() => other.remove());
  const own = { apiGroups: [unique("mark")], resources: ["marks"], verbs: ["get"] };
  const [allowed, refused] = await Promise.all([
    run(project, { account, rules: [mayCreateServices, own] }, "forbidden", service),
    run(other, { account, rules: [own] }, "forbidden", service, { timeout: 1 }),
  ]);
  expect(allowed.stdout).toContain(
    `the controller op runs as the ServiceAccount ${account}, with the rights of config/rbac`,
  );
  expect([allowed.code, refused.code], allowed.output + refused.output).toEqual([0, 1]);
  expect(refused.stdout).toContain("cause: op is forbidden to create services");
  expect(JSON.stringify(await api.get(`${rbac}/clusterroles`))).not.toContain(own.apiGroups[0]);
});

test("a deployed copy's binding lends no rights", async ({ project }) => {
  const account = unique("op");
  await api.create(`${rbac}/clusterrolebindings`, {
    metadata: { name: account },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", name: account, namespace: "system" }],
  });
  const { stdout } = await run(project, { account }, "forbidden", service, { timeout: 1 });
  expect(stdout).toContain("cause: op is forbidden to create services");
});

test("rbac: admin opts out, and says so", async ({ project }) => {
  const { code, stdout } = await run(project, { controller: { rbac: "admin" } }, "forbidden", service);
  expect(stdout).toContain("runs with the run's own rights, so its RBAC is not tested");
  expect(code).toBe(0);
});

test("a controller has its account's name, and impersonates only whom its role allows", async ({ project }) => {
  const account = unique("op");
  const rules = [{ apiGroups: [""], resources: ["users"], verbs: ["impersonate"], resourceNames: ["friend"] }];
  const names = { own: `system:serviceaccount:system:${account}`, friend: "friend", admin: "Forbidden" };
  const { code, output } = await run(project, { account, rules }, "whoAmI", configMap("w", names));
  expect(code, output).toBe(0);
});

test("a refused watch is named before any case, and fails a run whose cases pass", async ({ project }) => {
  const { code, stdout } = await run(
    project,
    { controller: { env: { WATCH_TOO: "/api/v1/pods" } } },
    "none",
    configMap("w"),
  );
  expect(stdout).toMatch(
    /warning: op is forbidden to watch pods in all namespaces[\s\S]*PASS {2}one[\s\S]*FAIL {2}the suite/,
  );
  expect(code).toBe(1);
});

test("a refused look for a kind that the cluster lacks fails nothing", async ({ project }) => {
  const env = { WATCH_TOO: "/apis/route.openshift.io/v1/routes" };
  expect((await run(project, { controller: { env } }, "none", configMap("w"))).code).toBe(0);
});

test.for([
  [
    "loop",
    "hot-loops",
    /FAIL {2}monitor hot-loops.*\n.*op is in a hot loop: it wrote Widget w \d\d times .* status\.phase/,
  ],
  ["panic", "log-patterns", /FAIL {2}monitor log-patterns.*\n.*op panicked at \/w\/size\.go:7: nil map/],
])("a %s fails a run whose cases pass, unless it is excused", async ([bug, monitor, said], { project }) => {
  const failed = await run(project, {}, bug, configMap("w"));
  expect(failed.stdout).toMatch(said);
  expect(failed).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("1 passed, 0 failed, 1 monitor check failed"),
  });
  const suite = { monitors: { exceptions: [{ monitor, reason: "known" }] } };
  expect((await run(project, { suite }, bug, configMap("w"))).code).toBe(0);
});
