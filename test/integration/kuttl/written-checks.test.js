// A check that was written is made, or its case is refused with the file, the line and the edit that mends it.
import { symlinkSync } from "node:fs";
import { afterAll, beforeAll, expect } from "vitest";
import { shellSyntaxIn } from "../../../src/formats/common/command-line.ts";
import { configMap, Project, script, test, testAssert, testStep, testSuite, v1 } from "../../support/cli.js";

const map = configMap("a", { mode: "fast" });
const forbids = (fields) => ({ "0-errors.yaml": { apiVersion: "v1", kind: "ConfigMap", ...fields } });
const deletes = (fields) => ({
  "0-step.yaml": testStep({ delete: [{ apiVersion: "v1", kind: "Secret", ...fields }] }),
});
const asserts = (fields) => ({ "0-assert.yaml": [testAssert(fields), map] });

/** The files, and how many assertions each step then has. */
const loaded = {
  ".yml": [{ "0-assert.yml": map }, [1]],
  "an underscore and capitals": [{ "0_make.YAML": map, "1_Errors.Yml": map }, [0, 1]],
  "a dot in the name": [{ "0-assert-v1.2.yaml": map }, [1]],
  "a check that a message mentions": [{ "0-a.yaml": script("echo see 0-assert.yml"), "0-assert.yml": map }, [1]],
  "a manifest that a command applies": [{ "0-a.yaml": script("kubectl apply -f 1-b.yml"), "1-b.yml": map }, [0]],
  "a manifest that a script file applies": [
    { "0-a.yaml": script("./go.sh"), "go.sh": "kubectl apply -f 1-b.yml", "1-b.yml": map },
    [0],
  ],
  "numbered data": [{ "0-a.yaml": map, "1-values.yml": "replicas: 2\n", "2-dump.sql": "select 1" }, [0]],
  "files that were put aside": [
    { "0-a.yaml": map, "0-assert.yaml.bak": map, "1-assert.yaml.disabled": map, "0-a.yaml.j2": map },
    [0],
  ],
  "a listed folder with .yml": [
    { "0-a.yaml": testStep({ assert: ["checks"] }), "checks/a.yml": map, "checks/b.yaml": map },
    [2],
  ],
  "a listed file named as a check": [{ "0-a.yaml": testStep({ assert: ["assert.yaml"] }), "assert.yaml": map }, [1]],
  "a step's folder with an underscore": [{ "0-a.yaml": map, "1_check/assert.yml": map }, [0, 1]],
  "stray fields that lose nothing": [
    {
      "0-a.yaml": testStep({ timeout: 5, description: "x", commands: [{ command: "true" }] }),
      ...asserts({ namespaced: true, commands: [{ command: "true", timeout: 1 }] }),
    },
    [1],
  ],
  "a delete entry with metadata": [deletes({ metadata: { name: "a" } }), [0]],
  "a variable in a forbidden script": [forbids({ data: { "run.sh": "cd $NAMESPACE\nls\n" } }), [1]],
};

/** The files, and what the refusal says. */
const refused = {
  "a check saved as .txt": [{ "0-assert.yaml.txt": map }, "rename it 0-assert.yaml"],
  "a check without a number": [{ "0-a.yaml": map, "assert.yaml": map }, "rename it 00-assert.yaml"],
  "a check with its number last": [{ "assert-01.yaml": map }, "rename it 01-assert.yaml"],
  "a TestAssert under any name": [{ "0-a.yaml": map, "verify.yaml": testAssert({}) }, "rename it 00-verify.yaml"],
  "a check that only a comment mentions": [
    { "0-a.yaml": `# see assert.yaml\n${JSON.stringify(map)}`, "assert.yaml": map },
    "nothing uses it",
  ],
  "a check's script that nothing runs": [{ "0-a.yaml": map, "0-assert.sh": "exit 1" }, "run it from a TestAssert"],
  "a check that would be applied": [{ "0-db-assert.yaml": map }, "rename it 0-assert-db.yaml"],
  "a TestAssert in an applied file": [{ "0-check.yaml": [testAssert({}), map] }, "to the step's assert file"],
  "a listed folder with no manifest": [
    { "0-a.yaml": testStep({ assert: ["checks"] }), "checks/a.txt": "" },
    "holds no manifest",
  ],
  "a misspelt list of commands": [asserts({ command: [{ script: "exit 1" }] }), 'did you mean "commands"'],
  "a script outside its list": [asserts({ script: "exit 1" }), 'an entry of "commands"'],
  "commands indented into metadata": [
    asserts({ metadata: { name: "a", commands: [{ script: "exit 1" }] } }),
    'no field "commands"',
  ],
  "a check of output under kuttl's version": [
    asserts({ commands: [{ command: "true", stdout: { contains: "x" } }] }),
    "needs apiVersion seatrial/v1",
  ],
  "CEL in a TestStep": [{ "0-a.yaml": testStep({ assertAll: [{ celExpr: "false" }] }) }, "move it to a TestAssert"],
  "a misspelt cluster": [{ "0-a.yaml": testStep({ kubeConfig: "other" }) }, 'did you mean "kubeconfig"'],
  "a misspelt target": [{ "0-a.yaml": configMap("a", {}, { namespce: "b" }) }, 'did you mean "namespace"'],
  "a forgotten separator": [
    {
      "0-assert.yaml":
        "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\napiVersion: v1\nkind: Pod\nmetadata: {name: b}\n",
    },
    'put "---" above',
  ],
  "a pipe": [asserts({ commands: [{ command: "echo a | grep b" }] }), 'change "command:" to "script:"'],
  "a blank name to delete": [deletes({ name: "" }), "name is empty"],
  "a blank name beside labels": [deletes({ name: null, labels: { a: "b" } }), "name is empty"],
  "a blank name under metadata": [deletes({ metadata: { name: "" } }), "metadata.name is empty"],
  "blank labels to delete": [deletes({ labels: {} }), "labels is empty"],
  "a misspelt namespace to delete from": [deletes({ name: "a", namespce: "b" }), 'did you mean "namespace"'],
  "two names to delete": [deletes({ name: "a", metadata: { name: "b" } }), "two values of name"],
  "misspelt labels to forbid": [forbids({ metadata: { lables: { a: "b" } } }), 'did you mean "labels"'],
  "a label that is not text": [forbids({ metadata: { labels: { a: 1 } } }), "put it in quotes"],
  "$NAMESPACE as a namespace": [forbids({ metadata: { name: "a", namespace: "$NAMESPACE" } }), "leave it out"],
  "$NAMESPACE in a value": [forbids({ data: { host: "db.${NAMESPACE}.svc" } }), "variables are not expanded"],
  "a wildcard in a name": [forbids({ metadata: { name: "web-*" } }), "no wildcards"],
  "$absent under kuttl's version": [forbids({ data: { a: { $absent: true } } }), "needs a TestAssert of seatrial/v1"],
  "an expression outside a tree": [forbids({ data: { "(length(@))": 1 } }), "needs trees: true"],
  "a failOn that cannot match": [
    { "0-assert.yaml": v1.testAssert({ failOn: [{ apiVersion: "v1", kind: "Pod", staus: {} }] }) },
    'did you mean "status"',
  ],
};

const cases = { ...loaded, ...refused };
const project = new Project();
const listed = new Map();

beforeAll(async () => {
  for (const [i, [files]] of Object.values(cases).entries()) {
    project.write(Object.fromEntries(Object.entries(files).map(([name, content]) => [`t/c${i}/${name}`, content])));
  }
  const found = JSON.parse((await project.run("list t --json")).stdout);
  for (const [i, title] of Object.keys(cases).entries())
    listed.set(
      title,
      found.find(({ name }) => name === `c${i}`),
    );
});
afterAll(() => project.remove());

test.for(Object.keys(loaded))("%s loads", (title) => {
  expect(listed.get(title).error).toBeUndefined();
  expect(listed.get(title).steps.map(({ assertions }) => assertions)).toEqual(loaded[title][1]);
});

test.for(Object.keys(refused))("%s is refused", (title) => {
  expect(listed.get(title).error).toEqual({
    file: expect.any(String),
    line: expect.any(Number),
    message: expect.stringContaining(refused[title][1]),
  });
});

test("linked and nested folders are cases, each once, and fixtures are not", async ({ project }) => {
  project.write({
    "t/plain/0-a.yaml": testStep({ assert: ["../common/checks/0-assert.yaml"] }),
    "t/common/checks/0-assert.yaml": map,
    "t/common/crds/0-crd.yaml": map,
    "t/group/deep/one/0-assert.yaml": map,
    "t/numbered/1-two/0-a.yaml": map,
    "t/numbered/1-two/1-assert.yaml": map,
    "t/.idea/0-assert.yaml": map,
    "elsewhere/0-assert.yaml": map,
  });
  symlinkSync("../elsewhere", project.path("t/linked"));
  symlinkSync("plain", project.path("t/alias"));
  symlinkSync("..", project.path("t/group/loop"));
  const { stdout } = await project.run("list t t/group");
  expect(stdout.trim().split("\n")).toEqual(["common", "group/deep/one", "linked", "numbered/1-two", "plain"]);
});

test("a run in which no case has a step fails, and so does a check outside every case", async ({ project }) => {
  project.write({ "t/a/README.md": "", "u/a/0-a.yaml": map, "u/0-assert.yaml": map });
  expect(await project.run("test t")).toMatchObject({ code: 2, stderr: expect.stringContaining("no case has a step") });
  expect(await project.run("test u")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("u/0-assert.yaml:1: this check is in no case"),
  });
});

test("stray fields of one kind take one line", async ({ project }) => {
  for (const name of "abc")
    project.write({ [`t/${name}/0-a.yaml`]: testStep({ timeout: 1, commands: [{ command: "true" }] }) });
  const { stdout } = await project.run("lint t");
  expect(stdout).toMatch(
    /^warning: t\/a\/0-a.yaml:4: a TestStep has no field "timeout".*\(here and in 2 more places\)\n3 cases: 0 errors, 1 warning\n$/,
  );
});

test.for([
  ["kuttl-test.yaml", testSuite({ testDirs: ["t"], startControlPlan: true }), 'did you mean "startControlPlane"'],
  ["kuttl-test.yml", testSuite({ testDirs: ["t"], startKind: true }), 'did you mean "startKIND"'],
  ["Seatrial.YML", testSuite({ testDirs: ["t"], local: true }), "needs apiVersion seatrial/v1"],
  ["kuttl-test.yaml", { apiVersion: "kutl.dev/v1beta1", kind: "TestSuite", startKIND: true }, "holds a TestSuite of"],
  ["kuttl-test.yaml", [testSuite({ startKIND: true }), testSuite({})], "already has a TestSuite"],
])("a choice of cluster in %s is never lost", async ([file, content, message], { project }) => {
  project.write({ [file]: content, "t/a/0-a.yaml": map });
  expect(await project.run("test t")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});

test.for([
  [[], "pass --kubeconfig FILE for your own cluster, or --local"],
  [["--context", ""], "cannot be blank"],
  [["--kubeconfig="], "cannot be blank"],
])("with %j and no cluster, the run stops", async ([flags, message], { project }) => {
  project.write({ "t/a/0-a.yaml": map });
  expect(
    await project.run(["test", "t", ...flags], { env: { KUBECONFIG: undefined, HOME: project.directory } }),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test.for([
  ["echo a | grep b", "|"],
  ["echo a|grep b", "|"],
  ["kubectl get pod a && false", "&&"],
  ["kubectl get pods > out.txt", ">"],
  ["kubectl get pods 2>/dev/null", "2>"],
  ["sleep 1; false", ";"],
  ["echo a\nkubectl get pod b\n", "\n"],
  ["sh -c 'echo a | grep b'", undefined],
  ["echo a \\| b", undefined],
  ["grep -E a|b file", undefined],
  ["find . -exec rm {} ; -print", undefined],
  ["kubectl get pods -l size>1\n  -o name\n", undefined],
  ["kubectl exec a --\n  test -f b", undefined],
])("the shell syntax in %j is %j", ([line, syntax]) => {
  expect(shellSyntaxIn(line)).toBe(syntax);
});
