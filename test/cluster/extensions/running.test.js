import { describe, expect } from "vitest";
import { apiOf, eventually, namespacePath, unique } from "../../support/api.js";
import { partOf } from "../../support/cases.js";
import { configMap, script, test, v1 } from "../../support/cli.js";
import { clusterRole, held, keep, onBare, parseXml } from "../kuttl/support.js";

const note = (word) => ({ script: `echo ${word} >> "$NOTES"` });
const noting = (project, cluster = "bare") => ({ cluster, env: { NOTES: project.path("notes") } });
const notes = (project) => (project.has("notes") ? project.read("notes").trim().split("\n") : []);
const step = (...commands) => v1.testStep({ commands });
const verdicts = (stdout, ...names) => names.map((name) => partOf(stdout, name).verdict);

describe.concurrent("hooks", () => {
  const hooked = (last) => ({
    "seatrial.yaml": v1.testSuite({
      testDirs: ["t"],
      hooks: {
        beforeAll: [note("beforeAll")],
        beforeEach: [note("before-$SEATRIAL_CASE")],
        afterEach: [note("after-$SEATRIAL_RESULT")],
        afterAll: [note("afterAll-$SEATRIAL_RESULT")],
      },
    }),
    "t/c/0-a.yaml": v1.testStep({
      commands: [note("step"), last],
      finally: [note("finally")],
      afterCase: [note("afterCase")],
    }),
    "t/c/1-b.yaml": v1.testStep({ afterCase: [note("second")] }),
  });
  const start = ["beforeAll", "before-c", "step", "finally"];

  test.for([
    ["true", 0, ["second", "afterCase", "after-passed", "afterAll-passed"]],
    ["false", 1, ["afterCase", "after-failed", "afterAll-failed"]],
  ])("run in order around a step that runs %s", async ([command, code, end], { project }) => {
    expect((await project.write(hooked({ command })).run(`test ${keep}`, noting(project))).code).toBe(code);
    expect(notes(project)).toEqual([...start, ...end]);
  });

  test("run after an interrupt", async ({ project }) => {
    const { child, finished } = project.write(hooked({ command: "sleep 600" })).start(`test ${keep}`, noting(project));
    await eventually(() => expect(notes(project)).toContain("step"));
    child.kill("SIGINT");
    expect((await finished).code).toBe(130);
    expect(notes(project)).toEqual([...start, "afterCase", "after-interrupted", "afterAll-interrupted"]);
  });

  test.for(["afterEach", "afterAll"])("a failed %s fails the run", async (hook, { project }) => {
    const suite = v1.testSuite({ testDirs: ["t"], hooks: { [hook]: [{ command: "false" }] } });
    const { code, stdout } = await project
      .write({ "seatrial.yaml": suite, "t/c/0-a.yaml": script("true") })
      .run(`test ${keep}`, onBare);
    expect(stdout).toMatch(/seatrial.yaml:\d+: the command exited with status 1/);
    expect(code).toBe(1);
  });

  test("a suite of seatrial/v1 gives its commands its namespace, variables and collectors", async ({ project }) => {
    const namespace = unique("suite");
    project.write({
      "seatrial.yaml": v1.testSuite({
        testDirs: ["t"],
        namespace,
        commands: [{ script: 'kubectl -n "$NAMESPACE" create cm given' }],
        templateVars: { name: "given" },
        collectors: [{ command: "echo collected" }],
      }),
      "t/c/0-assert.gotmpl.yaml": configMap("{{ .Vars.name }}"),
      "t/c/1-a.yaml": script("false"),
    });
    const { stdout } = await project.run("test --timeout 90", { cluster: "full" });
    expect(stdout).toMatch(/FAIL {2}c {2}in step 1-a.*\| collected/s);
    expect(await apiOf("full").get(namespacePath(namespace))).toBeUndefined();
  });
});

test.concurrent("requires skips with the reason, and only when it is not met", async ({ project }) => {
  const unmet = {
    labels: [{ labels: { cloud: "gke" } }, "needs --env-label cloud=gke"],
    "not-labels": [{ notLabels: { os: "linux" } }, "not with --env-label os=linux"],
    nodes: [{ minNodes: 500 }, "needs 500 nodes"],
    real: [{ realNodes: true }, "needs nodes that run containers"],
    kind: [{ apis: ["apps/v1/Widget"] }, "needs the API apps/v1/Widget"],
    group: [{ apis: ["nowhere.example"] }, "needs the API nowhere.example"],
    version: [{ kubernetesVersion: "<1.10" }, "needs Kubernetes <1.10"],
  };
  const met = {
    labels: { os: "linux" },
    notLabels: { os: "mac" },
    minNodes: 1,
    apis: ["apps", "v1", "batch/v1/Job"],
    kubernetesVersion: ">=1.20",
  };
  const needing = (requires, word) => v1.testStep({ requires, commands: [note(word)] });
  for (const [name, [requires]] of Object.entries(unmet))
    project.write({ [`t/${name}/0-a.yaml`]: needing(requires, name) });
  project.write({
    "t/met/0-a.yaml": needing(met, "met"),
    "t/one-step/0-a.yaml": needing({ minNodes: 500 }, "skipped"),
    "t/one-step/1-b.yaml": step(note("next")),
    "t/whole/0-a.yaml": needing({ minNodes: 500, skip: "case" }, "skipped"),
    "t/whole/1-b.yaml": step(note("skipped")),
  });
  const { code, stdout } = await project.run(
    "test t --timeout 90 --env-label os=linux --report xml",
    noting(project, "local"),
  );
  for (const [name, [, reason]] of Object.entries(unmet)) expect(stdout).toContain(`SKIP  ${name}  ${reason}`);
  expect(partOf(stdout, "one-step")).toMatchObject({
    verdict: "PASS",
    text: expect.stringContaining("step 0-a is skipped"),
  });
  expect(notes(project).sort()).toEqual(["met", "next"]);
  expect(stdout).toMatch(/^2 passed, 0 failed, 8 skipped/m);
  expect(parseXml(project.read("kuttl-report.xml")).skipped).toBe("9");
  expect(code).toBe(0);
});

describe.concurrent("which cases run, and how often", () => {
  const flaky = script('echo "$NAMESPACE" >> "$NOTES"; [ -e tried ] || { touch tried; false; }');

  test("a pass after a retry is a flake, in a fresh namespace", async ({ project }) => {
    project.write({ "t/c/0-a.yaml": flaky });
    const { code, stdout } = await project.run(`test t ${keep} --retries 2 --report xml`, noting(project));
    expect(stdout).toMatch(/^RETRY {2}c .*^FLAKY {2}c {2}passed at attempt 2.*^0 passed, 0 failed, 1 flaky/ms);
    expect(new Set(notes(project)).size).toBe(2);
    const xml = project.read("kuttl-report.xml");
    expect(xml).toContain('<flakyFailure message="failed in step 0-a"');
    expect(xml).not.toContain("<failure");
    expect(code).toBe(0);
  });

  test("a case that always fails uses up its retries, and one that does not load gets none", async ({ project }) => {
    project.write({ "t/c/0-a.yaml": step(note("ran"), { command: "false" }), "t/broken/0-a.yaml": "a: [" });
    const { code, stdout } = await project.run(`test t ${keep} --retries 2`, noting(project));
    expect(notes(project)).toHaveLength(3);
    expect(stdout.match(/^RETRY/gm)).toHaveLength(2);
    expect(code).toBe(1);
  });

  test("--repeat counts each run, and one failure fails", async ({ project }) => {
    const { code, stdout } = await project
      .write({ "t/c/0-a.yaml": flaky })
      .run(`test t ${keep} --repeat 3 --parallel 1`, noting(project));
    expect(verdicts(stdout, "c #1", "c #2", "c #3")).toEqual(["FAIL", "PASS", "PASS"]);
    expect(code).toBe(1);
  });

  test("--fail-fast starts nothing after a failure", async ({ project }) => {
    project.write({ "t/a/0-a.yaml": script("true"), "t/b/0-a.yaml": script("false"), "t/c/0-a.yaml": script("true") });
    const { code, stdout } = await project.run(`test t ${keep} --fail-fast --parallel 1`, onBare);
    expect(verdicts(stdout, "a", "b", "c")).toEqual(["PASS", "FAIL", "SKIP"]);
    expect(code).toBe(1);
  });

  test("--exclude reports a skip, and excluding all is an error", async ({ project }) => {
    project.write({ "t/a/0-a.yaml": script("true"), "t/b/0-a.yaml": script("false") });
    expect(verdicts((await project.run(`test t ${keep} --exclude ^b`, onBare)).stdout, "a", "b")).toEqual([
      "PASS",
      "SKIP",
    ]);
    expect((await project.run("test t --exclude .", onBare)).code).toBe(2);
  });

  test("--last-failed remembers each case's latest verdict", async ({ project }) => {
    project.write({ "t/a/0-a.yaml": script("true"), "t/b/0-a.yaml": flaky });
    await project.run(`test t ${keep}`, noting(project));
    await project.run(`test t ${keep} --test ^a`, onBare);
    const { stdout } = await project.run(`test t ${keep} --last-failed`, noting(project));
    expect(verdicts(stdout, "a", "b")).toEqual([undefined, "PASS"]);
    expect(await project.run("test t --last-failed", onBare)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no case failed"),
    });
  });

  test("--watch runs again the case whose file changed, even one outside its folder", async ({ project }) => {
    project.write({
      "t/a/0-a.yaml": step(note("a"), { script: "date > made-by-the-case" }),
      "t/b/0-a.yaml": v1.testStep({ apply: ["../../common.yaml"], commands: [note("b")] }),
      "common.yaml": configMap("one"),
    });
    const { child, output, finished } = project.start(`test t ${keep} --watch`, noting(project));
    const rounds = (count) => eventually(() => expect(output().match(/watching for changes/g)).toHaveLength(count));
    await rounds(1);
    project.write({ "common.yaml": configMap("two") });
    await rounds(2);
    project.write({ "t/new/0-a.yaml": step(note("new")) });
    await eventually(() => expect(notes(project)).toContain("new"));
    child.kill("SIGINT");
    expect((await finished).code).toBe(130);
    expect([...new Set(notes(project).slice(2))]).toEqual(["b", "new"]);
  });

  test("cases that write one cluster-scoped object take turns, and others do not wait for them", async ({
    project,
  }) => {
    const role = clusterRole(unique("shared"));
    const alone = script(
      "mkdir ../../taken && until [ -e ../../free ]; do sleep 0.05; done; sleep 0.3; rmdir ../../taken",
    );
    for (const name of ["a", "b", "c"]) project.write({ [`t/${name}/0-a.yaml`]: [alone, role] });
    project.write({ "t/z/0-a.yaml": script("touch ../../free") });
    const { stdout } = await project.run("test t --timeout 90 --parallel 2", { cluster: "full" });
    expect(stdout).toMatch(/^4 passed, 0 failed/m);
  });
});

describe.concurrent("limits and what is kept", () => {
  const hanging = { "t/c/0-a.yaml": script("sleep 600", { timeout: 600 }) };

  test("--max-time fails a run that takes too long, and no other", async ({ project }) => {
    const { code, stdout } = await project.write(hanging).run(`test t ${keep} --max-time 2s --report xml`, onBare);
    expect(stdout).toContain("the run took longer than its limit of 2 s");
    expect(Number(parseXml(project.read("kuttl-report.xml")).failures)).toBeGreaterThan(0);
    expect(code).toBe(1);
    expect(
      (await project.write({ "t/c/0-a.yaml": script("true") }).run(`test t ${keep} --max-time 10m`, onBare)).code,
    ).toBe(0);
  });

  test("a case has a limit of its own", async ({ project }) => {
    project.write({ ...hanging, "seatrial.yaml": v1.testSuite({ testDirs: ["t"], timeouts: { case: "1s" } }) });
    expect(partOf((await project.run(`test ${keep}`, onBare)).stdout, "c").text).toContain(
      "the case took longer than its limit of 1 s",
    );
  });

  test.for(["--delete=success", "--pause-on-failure"])(
    "%s keeps only a failed case's namespace",
    async (flag, { project }) => {
      for (const [name, end] of [
        ["good", "true"],
        ["bad", "false"],
      ])
        project.write({ [`t/${name}/0-a.yaml`]: script(`printf $NAMESPACE > name; ${end}`) });
      const { stdout } = await project.run(`test t --timeout 90 ${flag}`, { cluster: "full" });
      const [good, bad] = ["good", "bad"].map((name) => project.read(`t/${name}/name`));
      const api = apiOf("full");
      expect(await api.get(namespacePath(good))).toBeUndefined();
      expect((await api.get(namespacePath(bad))).status.phase).toBe("Active");
      expect(stdout).toContain(flag.includes("pause") ? `--namespace ${bad} get` : `kept the namespace ${bad}`);
      await api.delete(namespacePath(bad));
    },
  );

  test("ordered cleanup waits for the later object before it deletes the earlier", async ({ project }) => {
    const get = (name) => `kubectl -n "$NAMESPACE" get cm ${name} -o yaml`;
    const operator = `until ${get("later")} | grep deletionTimestamp; do sleep 0.1; done
      ${get("earlier")} && kubectl -n "$NAMESPACE" patch cm later --type merge -p '{"metadata":{"finalizers":null}}'`;
    project.write({
      "seatrial.yaml": v1.testSuite({ testDirs: ["t"], orderedCleanup: true, timeouts: { cleanup: "80s" } }),
      "t/c/0-a.yaml": [configMap("earlier"), configMap("later", {}, held)],
      "t/c/1-b.yaml": script(operator, { background: true }),
    });
    expect((await project.run("test", { cluster: "full" })).stdout).toMatch(/^1 passed/m);
  });
});

test.concurrent("--local needs no kubeconfig", async ({ project }) => {
  project.write({ "t/c/0-assert.yaml": { apiVersion: "v1", kind: "Node", metadata: { name: "simulated-1" } } });
  const env = { KUBECONFIG: undefined, HOME: project.directory, XDG_STATE_HOME: undefined };
  const { code, stdout } = await project.run("test t --local --skip-delete --nodes 1", { env });
  expect(stdout).toMatch(/^seatrial \S+ on local cluster.*no container ran/s);
  expect(code).toBe(0);
});
