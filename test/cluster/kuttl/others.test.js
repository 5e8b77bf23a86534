import { describe, expect, inject } from "vitest";
import { readYamlFile } from "../../../src/languages/yaml/read.ts";
import { apiOf, eventually, namespacePath, unique } from "../../support/api.js";
import { configMap, script, test, testAssert, testStep, testSuite } from "../../support/cli.js";
import { crdOf, crdsPath } from "../../support/crds.js";

const onFull = { cluster: "full" };
const until = (file) =>
  script(`touch ../../${file}-waits; until [ -e ../../${file} ]; do sleep 0.1; done`, { timeout: 120 });
const phaseOf = async (name) => (await apiOf("full").get(namespacePath(name)))?.status.phase;

describe.concurrent("a namespace that another run is using", () => {
  async function twoRuns(project) {
    const namespace = unique("shared");
    project.write({
      "a/t/0-a.yaml": until("a-ends"),
      "b/t/0-a.yaml": configMap("of-b"),
      "b/t/1-a.yaml": until("b-ends"),
      "b/t/1-assert.yaml": configMap("of-b"),
    });
    const runs = {};
    for (const name of ["a", "b"]) {
      runs[name] = project.start(`test ${name} --monitors off -n ${namespace}`, onFull);
      await eventually(() => expect(project.has(`${name}-ends-waits`)).toBe(true));
    }
    return { namespace, ...runs };
  }

  async function expectCleanOnlyAfterwards(project, namespace, b) {
    expect(await project.run("clean", onFull)).toMatchObject({ code: 0, stdout: expect.stringContaining("1 in use") });
    expect(await phaseOf(namespace)).toBe("Active");
    project.write({ "b-ends": "" });
    expect((await b.finished).code).toBe(0);
    expect(await project.run("clean", onFull)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`deleted Namespace ${namespace}`),
    });
  }

  test("outlives the run that made it", async ({ project }) => {
    const { namespace, a, b } = await twoRuns(project);
    project.write({ "a-ends": "" });
    expect((await a.finished).code).toBe(0);
    await expectCleanOnlyAfterwards(project, namespace, b);
  });

  test("is spared when its killed maker is cleaned up", async ({ project }) => {
    const { namespace, a, b } = await twoRuns(project);
    a.child.kill("SIGKILL");
    await a.finished;
    await expectCleanOnlyAfterwards(project, namespace, b);
  });
});

test.concurrent("an object whose version is no longer served is cleaned up, and a short timeout fails no cleanup or set-up", async ({
  project,
}) => {
  const group = `${unique("g")}.example.com`;
  const crd = (...versions) => crdOf(group, "Widget", { scope: "Cluster", versions });
  const widget = (version) => ({ apiVersion: `${group}/${version}`, kind: "Widget", metadata: { name: "w" } });
  project.write({
    "kuttl-test.yaml": testSuite({ crdDir: "crds", timeout: 4, commands: [{ command: "sleep 5" }] }),
    "crds/a.yaml": crd("v1alpha1"),
    "t/a/0-a.yaml": widget("v1alpha1"),
    "t/a/0-assert.yaml": testAssert({ timeout: 90 }),
    "t/a/1-a.yaml": crd("v1", { name: "v1alpha1", served: false }),
    "t/a/1-assert.yaml": testAssert({ timeout: 90 }),
    "t/a/2-a.yaml": script(`while kubectl get --raw /apis/${group}/v1alpha1/widgets; do sleep 0.1; done`, {
      timeout: 60,
    }),
  });
  expect(await project.run("test t --monitors off", onFull)).toMatchObject({ code: 0 });
  expect((await apiOf("full").get(`/apis/${group}/v1/widgets`)).items).toEqual([]);
  await apiOf("full").delete(`${crdsPath}/widgets.${group}`);
});

test("a step's context is used, by its commands too, and a misspelt one is refused", async ({ project }) => {
  const config = readYamlFile(inject("bareKubeconfig"))[0].value;
  const [{ context }] = config.contexts;
  config.users.push({ name: "guest", user: { ...config.users[0].user, as: "guest", "as-groups": ["system:masters"] } });
  config.contexts.push({ name: "other", context: { ...context, user: "guest" } });
  const step = (name) => testStep({ context: name, commands: [{ script: "kubectl auth whoami | grep guest" }] });
  project.write({ config, "t/good/0-a.yaml": step("other"), "t/bad/0-a.yaml": step("othr") });
  const { stdout } = await project.run("test t --monitors off --kubeconfig config --skip-delete");
  expect(stdout).toMatch(/^PASS {2}good/m);
  expect(stdout).toMatch(/^FAIL {2}bad .*\n\n.*0-a.yaml:\d+: cannot use .*"othr"/m);
});

test("--record replaces an earlier record, and no other file", async ({ project }) => {
  project.write({ "t/a/0-a.yaml": configMap("a"), "mine/events.jsonl": '{"of":"mine"}\n', "out/notes.txt": "mine" });
  const run = (folder) => project.run(`test t --monitors off --skip-delete --record ${folder}`, { cluster: "bare" });
  expect(await run("mine")).toMatchObject({ code: 2, stderr: expect.stringContaining("not from an earlier record") });
  expect(project.read("mine/events.jsonl")).toBe('{"of":"mine"}\n');
  expect([(await run("out")).code, (await run("out")).code, project.read("out/notes.txt")]).toEqual([0, 0, "mine"]);
});
