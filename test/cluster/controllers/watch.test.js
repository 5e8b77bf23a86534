import { rmSync } from "node:fs";
import { describe, expect } from "vitest";
import { apiOf, configMapPath, eventually, unique } from "../../support/api.js";
import { configMap, script, test, v1 } from "../../support/cli.js";
import { crdOf, crdsPath } from "../../support/crds.js";
import { bare, command, writeSuite } from "./support.js";

// The "compiler" copies main.go to bin/op, and the controller says which code it was started with.
const compile = `mkdir -p bin; cp main.go bin/next
if [ -e bin/hold ]; then touch bin/held; while [ -e bin/hold ]; do sleep 0.05; done; rm bin/held; fi
if grep -q typo bin/next; then echo "main.go:1: undefined: typo"; exit 1; fi
mv bin/next bin/op; date +%s%N > built-at.txt`;
const op = {
  name: "op",
  script: "grep -q dies bin/op && exit 3; cp bin/op bin/running; echo $$ >> bin/starts; echo up; exec sleep 600",
  ready: { log: "^up$" },
};
const isGood = script("grep -q good ../../bin/running");

const crd = (group, properties) => crdOf(group, "Thing", { schema: { type: "object", properties } });

/** `after` gives what is printed from an action until --watch next waits. */
function watching(project, flags = [], options = bare) {
  const run = project.start(["test", "--watch", "--report=xml", "--report-name=report", ...flags], options);
  let seen = 0;
  const after = async (action) => {
    await (typeof action === "function" ? action() : project.write(action));
    await eventually(() => expect(run.output().slice(seen)).toContain("watching for changes"));
    const text = run.output().slice(seen);
    seen += text.length;
    return text;
  };
  const interrupt = async () => run.child.kill("SIGINT") && (await run.finished).code;
  return { after, interrupt };
}

describe.concurrent("build", () => {
  test("generates what the suite reads, and its failure shows the compiler's output", async ({ project }) => {
    const name = unique("generated");
    const build = `${compile}\nmkdir -p generated; cp template.json generated/a.json`;
    const suite = { manifestDirs: ["generated"], controllers: [{ ...op, build }] };
    const steps = { "00-a.yaml": isGood, "00-assert.yaml": configMap(name, undefined, { namespace: "default" }) };
    writeSuite(project, suite, steps, { "main.go": "good", "template.json": configMap(name) });
    const passed = await project.run(command, bare);
    expect(passed.code, passed.output).toBe(0);

    const { code, output } = await project.write({ "main.go": "typo" }).run(command, bare);
    expect(code, output).toBe(1);
    expect(output).toMatch(/seatrial\.yaml:\d+: the build of the controller op exited with status 1/);
    expect(output).toContain("main.go:1: undefined: typo");
    expect(project.read("bin/starts").trim().split("\n")).toHaveLength(1);
  });

  test("follows the set-up's commands, and what it regenerates is applied", async ({ project }) => {
    const name = unique("generated");
    const suite = {
      manifestDirs: ["generated"],
      commands: [{ script: "echo good > main.go" }],
      controllers: [{ ...op, build: `${compile}\nsed -i.bak s/old/new/ generated/a.json` }],
    };
    const steps = { "00-a.yaml": isGood, "00-assert.yaml": configMap(name, { a: "new" }, { namespace: "default" }) };
    writeSuite(project, suite, steps, { "generated/a.json": configMap(name, { a: "old" }) });
    const { code, output } = await project.run(command, bare);
    expect(code, output).toBe(0);
  });
});

describe.concurrent("--watch", () => {
  test.for([
    ["build", { controllers: [{ ...op, build: compile }] }],
    ["commands", { commands: [{ script: compile }], controllers: [op] }],
  ])("judges only the latest code of a suite that builds in %s", async ([, suite], { project }) => {
    const waits = "if [ -e ../../bin/slow ]; then rm ../../bin/slow; touch ../../bin/began; sleep 600; fi";
    const files = { "main.go": "good", "tests/a-first/00-a.yaml": script(waits, { timeout: 600 }) };
    writeSuite(project, { ...suite, parallel: 1 }, { "00-a.yaml": isGood }, files);
    const { after, interrupt } = watching(project);
    expect(await after({})).toContain("2 passed, 0 failed");

    expect(await after({ "main.go": "typo" })).toMatch(/undefined: typo.*no case ran/s);
    expect(project.read("report.xml")).toMatch(/<(failure|error) /);
    expect(await after({ "main.go": "dies" })).toContain("exited with status 3");

    const duringBuild = await after(async () => {
      project.write({ "bin/hold": "", "main.go": "good again" });
      await eventually(() => expect(project.has("bin/held")).toBe(true));
      project.write({ "main.go": "bad" });
      rmSync(project.path("bin/hold"));
    });
    expect(duringBuild).toContain("1 passed, 1 failed");
    expect(duringBuild).not.toMatch(/PASS +one/);

    expect(await after({ "main.go": "good" })).toMatch(/PASS +one.*PASS +a-first.*2 passed/s);
    expect(project.read("report.xml")).not.toMatch(/<(failure|error) /);

    const duringCases = await after(async () => {
      project.write({ "bin/slow": "", "main.go": "good still" });
      await eventually(() => expect(project.has("bin/began")).toBe(true));
      project.write({ "main.go": "bad" });
    });
    expect(duringCases.match(/^\d passed, \d failed/gm)).toEqual(["1 passed, 1 failed"]);

    // A case's own change keeps the controller, and the other case's verdict.
    const starts = project.read("bin/starts");
    const ofCase = await after({ "tests/a-first/00-a.yaml": script("true") });
    expect(ofCase).toMatch(/PASS +a-first.*1 passed, 1 failed/s);
    expect(project.read("bin/starts")).toBe(starts);
    expect(await interrupt()).toBe(130);
  });

  test("applies changed CRDs, manifests and config, and waits out a bad config", async ({ project }) => {
    const [group, name] = [`${unique("g")}.example.com`, unique("set-up")];
    const thing = { apiVersion: `${group}/v1`, kind: "Thing", metadata: { name: "a" }, size: 1 };
    const files = {
      "crd/things.yaml": crd(group, { size: { type: "integer" } }),
      "default/kustomization.yaml": "resources: [../base]\n",
      "base/kustomization.yaml": "resources: [a.yaml]\n",
      "base/a.yaml": [configMap(name, { a: "1", b: "2" }), configMap(`${name}-dropped`)],
    };
    const suite = { crdDir: "crd", manifestDirs: ["default"] };
    writeSuite(project, suite, { "00-a.yaml": thing }, files);
    const { after, interrupt } = watching(project);
    expect(await after({})).toContain("1 passed, 0 failed");

    const stricter = crd(group, { size: { type: "integer", minimum: 2 } });
    expect(await after({ "crd/things.yaml": stricter })).toMatch(/greater than or equal to 2.*0 passed, 1 failed/s);
    expect(await after({ "crd/things.yaml": files["crd/things.yaml"] })).toContain("1 passed, 0 failed");

    await after({ "base/a.yaml": configMap(name, { a: "3" }) });
    expect((await apiOf("bare").get(configMapPath("default", name))).data).toEqual({ a: "3" });
    expect(await apiOf("bare").get(configMapPath("default", `${name}-dropped`))).toBeUndefined();

    expect(await after({ "seatrial.yaml": "kind: [" })).toMatch(/error: seatrial\.yaml:\d+/);
    expect(project.read("report.xml")).toMatch(/<(failure|error) /);
    const mended = v1.testSuite({ ...suite, testDirs: ["others"], skipDelete: true });
    expect(await after({ "others/two/00-a.yaml": thing, "seatrial.yaml": mended })).toMatch(/PASS +two/);
    expect(await interrupt()).toBe(130);
    await apiOf("bare").delete(`${crdsPath}/things.${group}`);
  });

  test("replaces its own cluster when the set-up cannot be repeated", async ({ project }) => {
    const suite = { startControlPlane: true, commands: [{ command: "kubectl create namespace once" }] };
    writeSuite(project, suite, { "00-a.yaml": script("grep -q good ../../main.go") }, { "main.go": "bad" });
    const { after, interrupt } = watching(project, [], {});
    expect(await after({})).toContain("0 passed, 1 failed");
    expect(await after({ "main.go": "good" })).toMatch(/starting a new one.*1 passed, 0 failed/s);
    expect(await interrupt()).toBe(130);
  });
});
