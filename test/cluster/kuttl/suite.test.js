// A suite's config, flags and set-up.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { create as createArchive } from "tar";
import { describe, expect } from "vitest";
import { apiOf, configMapPath, unique } from "../../support/api.js";
import { briefly, partOf } from "../../support/cases.js";
import { configMap, script, testStep, testSuite } from "../../support/cli.js";
import { crdPath, keep, linkAsKuttl, object, onBare, test, widgetCrd } from "./support.js";

/** Serves the project's files until the test ends, and gives their URL. */
async function serve(project, onTestFinished) {
  const server = createServer(({ url }, response) => {
    const [name] = url.split("?");
    if (project.has(name)) response.end(readFileSync(project.path(name)));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

const passed = (stdout) => [...stdout.matchAll(/^PASS {2}(\S+)/gm)].map(([, name]) => name).sort();

describe.concurrent("a suite", () => {
  test("installs CRDs, then manifests, then runs commands, then finds its cases", async ({ project }) => {
    const [group, name] = [`${unique("suite")}.example.com`, unique("made")];
    const widget = object(`${group}/v1`, "Widget", "w", { metadata: { name: "w", namespace: "default" } });
    const inDefault = (suffix) => configMap(`${name}-${suffix}`, undefined, { namespace: "default" });
    project.write({
      "kuttl-test.yaml": testSuite({
        testDirs: ["t"],
        crdDir: "crds",
        manifestDirs: ["one", "two"],
        skipDelete: true,
        commands: [{ script: `kubectl get widget.${group} w && echo "in $NAMESPACE" && cp -r later t` }],
      }),
      "crds/deep/widget.yml": [widgetCrd(group), configMap(`${name}-skipped`)],
      "one/deep/widget.json": object(`${group}/v1`, "Widget", "w"),
      "two/a.yaml": configMap(`${name}-a`),
      "two/b.txt": configMap(`${name}-b`),
      "later/c/0-assert.yaml": [widget, inDefault("a")],
      "later/c/0-errors.yaml": [inDefault("b"), inDefault("skipped")],
    });
    const { code, output } = await project.run("test", onBare);
    expect(code, output).toBe(0);
    expect(output).toContain("| in default");
    expect(output).toContain("this ConfigMap is skipped: crdDir is only for CRDs");
    await apiOf("bare").delete(configMapPath("default", `${name}-a`));
    await apiOf("bare").delete(crdPath(group));
  });

  test("runs no case after a failed command", async ({ project }) => {
    project.write({
      "kuttl-test.yaml": testSuite({ commands: [{ script: "echo no image; exit 4" }, { command: "touch second" }] }),
      "t/c/0-a.yaml": script("touch ../../ran"),
    });
    const { code, stdout } = await project.run("test t --report json", onBare);
    expect(stdout).toMatch(/\| no image[\s\S]*FAIL {2}the suite[\s\S]*kuttl-test\.yaml:5: [\s\S]*no case ran/);
    expect([code, project.has("second"), project.has("ran")]).toEqual([1, false, false]);
    expect(JSON.parse(project.read("kuttl-report.json")).failure.text).toContain("no image");
  });

  test("takes settings from its config, and a flag wins only when given", async ({ project }) => {
    const [inConfig, inFlag, name] = [unique("config"), unique("flag"), unique("made")];
    const fields = { testDirs: ["t"], namespace: inConfig, skipDelete: true, timeout: 90, suppress: ["events"] };
    const reports = { artifactsDir: "out", reportFormat: "json", reportName: "mine", metadata: { name: "nightly" } };
    project.write({
      "config/suite.yaml": [testSuite({ ...fields, ...reports, manifestDirs: ["."] })],
      "t/a/0-a.yaml": script("echo in $NAMESPACE"),
      "u/b/0-a.yaml": script("echo in $NAMESPACE"),
      "m1/a.yaml": configMap(`${name}-1`),
      "m2/a.yaml": configMap(`${name}-2`),
    });
    const first = await project.run("test --config config/suite.yaml --manifest-dir=", onBare);
    expect(first.stdout).toMatch(new RegExp(`PASS {2}a .*\n.*in ${inConfig}`));
    expect(JSON.parse(project.read("out/mine.json"))).toMatchObject({ name: "nightly", failures: 0 });
    const flags = `-n=${inFlag} --manifest-dir m1,m2 --report XML --report-name r --artifacts-dir deep/er`;
    const second = await project.run(`test u --config config/suite.yaml ${flags}`, onBare);
    expect(passed(second.stdout)).toEqual(["b"]);
    expect(second.stdout).toContain(`in ${inFlag}`);
    expect([project.has("deep/er/r.xml"), project.has("deep/er/r.json")]).toEqual([true, false]);
    for (const suffix of [1, 2]) await apiOf("bare").delete(configMapPath("default", `${name}-${suffix}`));
  });

  test("runs cases side by side across folders, and prints each in one piece", async ({ project }) => {
    const meet = (own, other) =>
      script(`echo ${own}1; touch ../../${own}; until [ -f ../../${other} ]; do sleep 0.05; done; echo ${own}2`);
    project.write({ "t/c/0-a.yaml": meet("x", "y"), "u/c/0-a.yaml": meet("y", "x") });
    const { code, stdout } = await project.run(`test t u ${keep} --parallel 2`, onBare);
    expect(code).toBe(0);
    expect(stdout).toMatch(/PASS {2}t\/c .*\n.*x1\n.*x2\n/);
    expect(stdout).toMatch(/PASS {2}u\/c .*\n.*y1\n.*y2\n/);
    expect(stdout).not.toContain("\x1b");
  });

  test("--parallel 1 runs one case at a time, and --step-delay pauses before each step", async ({ project }) => {
    for (const name of ["a", "b"]) {
      project.write({
        [`t/${name}/0-a.yaml`]: script("mkdir ../../busy"),
        [`t/${name}/1-b.yaml`]: script("rmdir ../../busy"),
      });
    }
    const { code } = await project.run(`test t ${keep} --parallel 1 --step-delay 300ms --report json`, onBare);
    expect(code).toBe(0);
    const steps = JSON.parse(project.read("kuttl-report.json")).testsuite[0].testsuite[0].testcase.slice(1);
    expect(steps.map(({ time }) => Number(time) > 0.29)).toEqual([true, true]);
  });

  test("--timeout limits waits and commands, unless they have their own", async ({ project }) => {
    project.write({
      "t/wait/0-assert.yaml": configMap("never"),
      "t/command/0-a.yaml": script("sleep 600"),
      "t/longer/0-a.yaml": script("sleep 4.5", { timeout: 90 }),
      "t/endless/0-a.yaml": script("sleep 4.5", { timeout: -1 }),
    });
    const { stdout } = await project.run("test t --skip-delete --timeout 4", onBare);
    expect(passed(stdout)).toEqual(["endless", "longer"]);
    expect(partOf(stdout, "command").text).toContain("timed out after 4 s");
    expect(partOf(stdout, "wait").text).toContain("never does not exist");
  });

  test("a failure's rerun command runs that case alone", async ({ project }) => {
    project.write({ "t/it's (a)/0-a.yaml": script("false"), "t/it's (a) too/0-a.yaml": script("true") });
    const { stdout } = await project.run(`test t ${keep} --test it --report xml`, onBare);
    const [, rest] = /rerun: seatrial (.*)/.exec(stdout);
    const words = execFileSync("sh", ["-c", `printf '%s\\n' ${rest}`], { encoding: "utf8" })
      .trimEnd()
      .split("\n");
    expect(words).not.toContain("--report");
    expect((await project.run(words, onBare)).stdout).toMatch(/FAIL {2}it's \(a\) {2}[\s\S]*0 passed, 1 failed/);
  });

  test("reads URLs and archives", async ({ project, onTestFinished }) => {
    const url = await serve(project, onTestFinished);
    project.write({
      "a.yaml": configMap("a"),
      "never.yaml": configMap("never"),
      "t/good/0-a.yaml": testStep({
        apply: [`${url}/a.yaml`],
        assert: [`${url}/a.yaml`],
        error: [`${url}/never.yaml`],
      }),
      "t/unmet/0-a.yaml": testStep({ assert: [`${url}/never.yaml?token=hush-hush`] }),
      "t/unmet/0-assert.yaml": briefly(),
      "t/missing/0-a.yaml": testStep({ error: [`${url}/missing.yaml`] }),
      "junk.tgz": "not an archive",
    });
    await createArchive({ gzip: true, cwd: project.path("t"), file: project.path("t.tgz") }, [
      "good",
      "unmet",
      "missing",
    ]);
    const { stdout } = await project.run(`test ${url}/t.tgz ${keep}`, onBare);
    expect(passed(stdout)).toEqual(["good"]);
    expect(partOf(stdout, "unmet").text).toContain("ConfigMap never does not exist");
    expect(partOf(stdout, "missing").text).toMatch(/0-a\.yaml:5: .*404/);
    expect(stdout).not.toContain("hush-hush");
    const junk = await project.run(`test ${url}/junk.tgz`, onBare);
    expect(junk).toMatchObject({ code: 2, stderr: expect.stringMatching(/^error: cannot unpack .*\n$/) });
  });

  test("with nothing to run passes only when told to", async ({ project }) => {
    project.write({ "empty/": "", "t/backup/0-a.yaml": script("false") });
    const empty = await project.run("test empty", onBare);
    expect(empty).toMatchObject({ code: 2, stderr: expect.stringContaining("--pass-with-no-tests") });
    const unmatched = await project.run("test t --test bakcup", onBare);
    expect(unmatched).toMatchObject({ code: 2, stderr: expect.stringContaining('did you mean "backup"?') });
    expect(await project.run("test empty t --test bakcup --pass-with-no-tests", onBare)).toMatchObject({ code: 0 });
  });
});

describe.concurrent("assert and errors", () => {
  test("check files and folders, in a namespace that they leave alone", async ({ project }) => {
    const namespace = await apiOf("bare").namespace(configMap("a", { k: "v" }));
    project.write({ "there/a.yaml": configMap("a", { k: "v" }), "other.yaml": configMap("a", { k: "w" }) });
    const run = (args) => project.run(`${args} -n ${namespace}`, onBare);
    expect(await run("assert there")).toMatchObject({ code: 0, stdout: expect.stringMatching(/^assert is valid\n$/m) });
    expect(await run("errors other.yaml")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("error assert is valid"),
    });
    const unmet = await run("assert there other.yaml --timeout 0");
    expect(unmet).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("other.yaml:1: ConfigMap a does not match"),
    });
    expect(unmet.stdout).not.toContain("is valid");
    expect(await run("errors there --timeout 1")).toMatchObject({ code: 1 });
  });

  test("refuse files with nothing to check", async ({ project }) => {
    project.write({ "empty.yaml": "# nothing\n", "own.yaml": briefly() });
    expect(await project.run("errors empty.yaml", onBare)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no objects"),
    });
    expect(await project.run("assert own.yaml", onBare)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("nothing to check"),
    });
  });
});

describe.concurrent("linked as kubectl-kuttl", () => {
  test.for([
    [`test good ${keep}`, 0, "1 passed"],
    [`test bad ${keep}`, 1, "rerun: kubectl kuttl test bad"],
    ["test nowhere", 1, "nowhere"],
    ["test good --no-such-flag", 255, "--no-such-flag"],
    ["assert never.yaml --timeout 0", 255, "never does not exist"],
    ["assert missing.yaml", 255, "missing.yaml"],
  ])("%s exits with %i", async ([args, code, text], { project }) => {
    project.write({
      "good/c/0-a.yaml": script("true"),
      "bad/c/0-a.yaml": script("false"),
      "never.yaml": configMap("never"),
    });
    const result = await project.run(args, { ...onBare, program: linkAsKuttl(project) });
    expect(result).toMatchObject({ code, output: expect.stringContaining(text) });
  });
});
