import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect } from "vitest";
import { configMap, Project, test, v1 } from "../../support/cli.js";
import { commit, git } from "../../unit/history/support.js";

const source = fileURLToPath(new URL("../../fixtures/tiny-operator", import.meta.url));
const go = (cwd, ...args) => promisify(execFile)("go", args, { cwd });
const built = new Project();
beforeAll(() => go(source, "build", "-cover", "-buildvcs=false", "-o", built.path("tiny"), "."), 300_000);
afterAll(() => built.remove());

const answers = { circle: "round", square: "four", star: "pointed", vault: "locked" };

function writeSuite(project, names, controller = {}) {
  const id = randomUUID();
  cpSync(source, project.directory, { recursive: true });
  const tiny = { name: "tiny", command: built.path("tiny"), rbac: "admin", ready: { log: "started" }, ...controller };
  project.write({
    ".gitignore": "/out/\n/record*/\n",
    "seatrial.yaml": v1.testSuite({
      ...{ testDirs: ["t"], timeout: 60, skipDelete: true, artifactsDir: "out" },
      controllers: [{ ...tiny, env: { TINY_ID: id, ...controller.env } }],
    }),
  });
  const ask = (name) => configMap(name, {}, { labels: { tiny: id } });
  for (const name of names)
    project.write({
      [`t/${name}/00-ask.yaml`]: ask(name),
      [`t/${name}/00-assert.yaml`]: configMap("answer", { is: answers[name] }),
    });
  return ask;
}

const run = (project, args) => project.run(`test --monitors off ${args}`, { cluster: "bare" });

/** The first line of each block of shapes.go that ran. */
const reachedIn = (profile) =>
  [...profile.matchAll(/shapes\.go:(\d+)\.\S+ \d+ [1-9]/g)].map(([, line]) => Number(line));

test("shards each write a profile that Go reads, and their records merge into one", async ({ project }) => {
  // The shell ends at SIGTERM, before the operator has written its counts.
  const controller = { command: undefined, script: `${built.path("tiny")}; true`, env: { GOCOVERDIR: "out/own" } };
  writeSuite(project, ["circle", "square"], controller);
  const first = await run(project, "--shard 1/2 --record record1 --coverage t");
  expect(first.stdout, first.output).toMatch(/Go code: \d+\/\d+ statements reached/);
  const one = reachedIn(project.read("out/kuttl-report.cover.out"));
  expect(readdirSync(project.path("out/own")).sort().join()).toMatch(/^covcounters\..*,covmeta\./);
  await run(project, "--shard 2/2 --record record2 --coverage");
  expect([one, reachedIn(project.read("out/kuttl-report.cover.out"))].sort()).toEqual([
    [5, 7],
    [5, 9, 19],
  ]);

  await project.run("report record1 record2 --report coverage --artifacts-dir out");
  const { stdout } = await go(project.directory, "tool", "cover", "-func", "out/kuttl-report.cover.out");
  expect(stdout).toMatch(/\tDescribe\s+60\.0%\n.*\tdescribe\s+100\.0%\n.*\tLock\s+0\.0%/);
  expect(project.read("out/kuttl-report.coverage.md")).toContain("`example.com/tiny/internal/shapes` | 4/6 statements");
});

test("an operator that dies of SIGTERM is named, and leaves no earlier profile to be taken for its own", async ({
  project,
}) => {
  writeSuite(project, ["circle"], { env: { TINY_DIES_OF_SIGTERM: "1" } });
  project.write({ "out/kuttl-report.cover.out": "mode: set\nexample.com/tiny/main.go:1.1,2.2 1 1\n" });
  const { code, output } = await run(project, "--coverage=per-case");
  expect(code, output).toBe(0);
  expect(output).toMatch(/note: .*the controller tiny .*SIGTERM.* is not counted; Go writes its counts only if/);
  expect(output).toContain("no case's own coverage is recorded");
  expect(project.read("out/kuttl-report.cover.out")).toBe("mode: set\n");
});

test("a program that is older than its source records no case's coverage", async ({ project }) => {
  writeSuite(project, ["circle"]);
  project.write({ "internal/vault/vault.go": `\n\n\n\n${project.read("internal/vault/vault.go")}` });
  const { output } = await run(project, "--coverage=per-case");
  expect(output).toContain("was not built from internal/vault/vault.go as it now is");
});

test("one run with coverage for each case is enough to select for a change", async ({ project }) => {
  const ask = writeSuite(project, ["circle", "square", "vault"]);
  const role = (verbs) => ({
    kind: "ClusterRole",
    metadata: { name: "tiny" },
    rules: [{ apiGroups: [""], resources: ["secrets"], verbs }],
  });
  const crash = { do: "crash", at: { verb: "create", kind: "ConfigMap" } };
  git(project, "init", "-q");
  commit(project, {
    "role.yaml": role(["create"]),
    "t/crash/00-ask.yaml": [v1.testStep({ faults: [crash] }), ask("star")],
    "t/crash/00-assert.yaml": configMap("answer", { is: "pointed" }),
  });
  const recorded = await project.run("test --coverage=per-case --record record --only-monitors log-patterns", {
    cluster: "bare",
  });
  expect(recorded.code, recorded.output).toBe(0);
  expect(recorded.stdout).toContain("recorded what each of 3 cases reaches");
  expect(recorded.stdout).toContain(
    "the controller tiny was killed on purpose, so the Go code that it reached is not counted",
  );
  expect(recorded.stdout).toContain("no coverage of their own is recorded for 1 case: t/crash");
  expect(reachedIn(project.read("out/kuttl-report.cover.out"))).toEqual([5, 7, 9, 14, 19]);

  const edit = (path, from, to) => {
    git(project, "checkout", "-q", ".");
    project.write({ [path]: project.read(path).replace(from, to) });
  };
  const best = async (more = "") => (await project.run(`select --num-selected-tests 1 --explain${more}`)).stderr;
  edit("internal/shapes/shapes.go", '"round"', '"oval"');
  expect(await best()).toContain(
    "1. t/circle: it runs the changed lines of func Describe in internal/shapes/shapes.go",
  );
  edit("role.yaml", '"create"', '"get"');
  expect(await best()).toContain("1. t/vault: in it a controller uses secrets");

  // A shard's coverage reaches a history by its record, and any history by an exchange folder.
  await project.run("history import record --history out/a.db");
  await project.run("history export out/exchange --history out/a.db");
  await project.run("history import out/exchange --history out/b.db");
  await project.run("history merge out/b.db --history out/c.db");
  edit("internal/shapes/shapes.go", '"four"', '"five"');
  expect(await best(" --history out/c.db")).toContain("1. t/square: it reaches func square.describe");

  const { stdout, output } = await run(project, "--affected --explain");
  expect(stdout, output).toMatch(/t\/square is affected: .* which uses const corners/);
  expect(stdout).toContain("t/crash is affected: it has no recorded coverage");
  expect(stdout).toMatch(/^2 passed, 0 failed, 2 skipped/m);
});

test("coverage for each case needs a controller, and has no other mode", async ({ project }) => {
  project.write({ "t/a/00-a.yaml": configMap("a", {}) });
  expect((await project.run("test --coverage per-case t")).stderr).toContain("list them under controllers");
  expect((await project.run("test t --coverage=each")).stderr).toContain("run, per-case");
});
