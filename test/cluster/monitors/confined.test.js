// A whole run as a user whose Role covers one namespace, and who may not even list CRDs.
import { expect } from "vitest";
import { apiOf, configMapPath, eventually, namespacePath } from "../../support/api.js";
import { briefly, partOf } from "../../support/cases.js";
import { configMap, script, test, v1 } from "../../support/cli.js";
import { crdOf, crdsPath } from "../../support/crds.js";

async function confine(api, onTestFinished) {
  const name = await api.namespace(configMap("theirs"));
  const group = `${name}.example.com`;
  await api.create(crdsPath, crdOf(group, "Gear"));
  onTestFinished(() => api.delete(`${crdsPath}/gears.${group}`));
  const apiGroup = "rbac.authorization.k8s.io";
  const rbac = `/apis/${apiGroup}/v1/namespaces/${name}`;
  const rules = [{ apiGroups: ["", "apps", group], resources: ["*"], verbs: ["*"] }];
  await api.create(`${rbac}/roles`, { metadata: { name }, rules });
  const binding = { roleRef: { apiGroup, kind: "Role", name }, subjects: [{ apiGroup, kind: "User", name }] };
  await api.create(`${rbac}/rolebindings`, { metadata: { name }, ...binding });
  const spec = { user: name, resourceAttributes: { namespace: name, verb: "get", resource: "configmaps" } };
  await eventually(async () => {
    const { status } = await api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
    expect(status.allowed).toBe(true);
    expect(await api.get(`/apis/${group}/v1`)).toMatchObject({ resources: [{ kind: "Gear" }] });
    expect(await api.get(`/apis/${group}/v1/gears`)).toMatchObject({ items: [] });
  });
  return { name, group };
}

test("gets cases, explanations, monitors, cleanup and reports, and no pass for what it cannot see", async ({
  project,
  onTestFinished,
}) => {
  const api = apiOf("full");
  const { name, group } = await confine(api, onTestFinished);
  const gear = { apiVersion: `${group}/v1`, kind: "Gear", metadata: { name: "g" } };
  const path = `/apis/${group}/v1/namespaces/${name}/gears/g`;
  const event = { apiVersion: "v1", kind: "Event", metadata: { name: "e" }, type: "Warning", reason: "Jammed" };
  project.write({
    "seatrial.yaml": v1.testSuite({
      testDirs: ["t"],
      monitors: { mode: "enforce", thresholds: { writes: 1, disruption: "1m" } },
    }),
    "t/loops/0-a.yaml": gear,
    "t/loops/1-wait.yaml": script("touch ../../made; until [ -e ../../looped ]; do sleep 0.1; done", { timeout: 100 }),
    "t/fails/0-a.yaml": [
      configMap("c", { state: "off" }),
      { ...event, message: "sand got in", involvedObject: { kind: "ConfigMap", name: "c", namespace: name } },
    ],
    "t/fails/0-assert.yaml": [briefly(), configMap("c", { state: "on" })],
    "t/elsewhere/0-assert.yaml": briefly(),
    "t/elsewhere/0-errors.yaml": configMap("absent", undefined, { namespace: "default" }),
  });
  const run = project.start(`test --as ${name} -n ${name} --report xml,html --record r`, { cluster: "full" });
  let turns = 0;
  await eventually(async () => {
    expect(project.has("made"), run.output()).toBe(true);
    await api.patch(path, { spec: { turns: ++turns } });
    expect(project.read("r/events.jsonl")).toContain(`wrote Gear ${name}/g`);
  });
  project.write({ looped: "" });
  const { code, stdout } = await run.finished;

  expect([code, partOf(stdout, "loops").verdict], stdout).toEqual([1, "PASS"]);
  expect(partOf(stdout, "fails")).toEqual({ verdict: "FAIL", text: expect.stringContaining("sand got in") });
  expect(partOf(stdout, "elsewhere")).toEqual({ verdict: "FAIL", text: expect.stringContaining("is forbidden") });
  const xml = project.read("kuttl-report.xml");
  const verdictOf = (check) => new RegExp(`: ${check}"[^>]*>\\s*<([/\\w]+)`).exec(xml)[1];
  expect(verdictOf("no controller is in a hot loop")).toBe("failure");
  for (const check of ["the run leaves nothing behind", "nodes stay healthy", "no deprecated API is used"])
    expect(verdictOf(check), check).toBe("skipped");
  expect(project.has("kuttl-report.html")).toBe(true);
  expect([await api.get(path), await api.get(configMapPath(name, "c"))]).toEqual([undefined, undefined]);
  expect(await api.get(configMapPath(name, "theirs"))).toBeDefined();
  expect((await api.get(namespacePath(name))).status.phase).toBe("Active");
});
