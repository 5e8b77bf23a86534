import { execFileSync } from "node:child_process";
import { rmSync, symlinkSync, utimesSync } from "node:fs";
import { relative } from "node:path";
import { describe, expect } from "vitest";
import { toControllers } from "../../../src/operator/controllers.ts";
import { Inputs } from "../../../src/runner/watch/inputs.ts";
import { Outputs } from "../../../src/runner/watch/outputs.ts";
import { FileTree } from "../../../src/runner/watch/tree.ts";
import { test } from "../../support/cli.js";

async function following(project) {
  const tree = new FileTree();
  await tree.follow({ named: [], projects: [project.directory] });
  const after = async (...writes) => {
    for (const write of writes) {
      typeof write === "function" ? write() : project.write(write);
      await tree.scan();
    }
    const changed = tree.changes().filter(({ isSame }) => !isSame);
    tree.forget();
    return changed.map(({ file }) => relative(project.directory, file)).sort();
  };
  return after;
}

describe("the files that count as changed", () => {
  test("leave out what git ignores, even in a new folder, and an editor's own", async ({ project }) => {
    project.write({ ".gitignore": "out/\n*.log\n", "a.go": "1", "gone.go": "1" });
    execFileSync("git", ["init", "-q"], { cwd: project.directory });
    symlinkSync(".", project.path("loop"));
    const after = await following(project);
    const written = { "out/deep/a.go": "1", "a.log": "1", ".a.go.swp": "1", "a.go": "2", "bin/new.go": "1" };
    expect(await after(written, () => rmSync(project.path("gone.go")))).toEqual(["a.go", "bin/new.go", "gone.go"]);
  });

  test("outside git, leave out the usual output folders, but only at the top", async ({ project }) => {
    const after = await following(project);
    expect(await after({ "bin/op": "1", "pkg/build/a.go": "1" })).toEqual(["pkg/build/a.go"]);
  });

  test("go by content: not a file generated again, but a save that was undone", async ({ project }) => {
    const after = await following(project.write({ "a.go": "1" }));
    expect(await after({ "a.go": "" }, () => rmSync(project.path("a.go")), { "a.go": "1" })).toEqual([]);
    expect(await after({ "a.go": "2" }, { "a.go": "1" })).toEqual(["a.go"]);
    expect(await after({ temporary: "1" }, () => rmSync(project.path("temporary")))).toEqual([]);
  });
});

describe("a file that changes in every run", () => {
  function runsItSetsOff(changeOf, outputs = new Outputs(() => false)) {
    let runs = 0;
    for (; runs < 50; runs++) {
      outputs.beginRun();
      if (outputs.whileBusy([changeOf(runs)]).length === 0) break;
    }
    return runs;
  }

  test.for([
    ["/p/run.log", 1],
    ["/p/state.json", 2],
    ["/p/version.go", 4],
  ])("such as %s sets off %i more, also under a new name each time", ([file, runs]) => {
    expect(runsItSetsOff(() => ({ file }))).toBe(runs);
    expect(runsItSetsOff((i) => ({ file: file.replace(".", `${i}.`), isNew: true }))).toBe(runs);
  });

  test("is never taken for output once it was saved between runs", () => {
    const outputs = new Outputs(() => false);
    outputs.whileIdle([{ file: "/p/main.go" }]);
    expect(runsItSetsOff(() => ({ file: "/p/main.go" }), outputs)).toBe(50);
  });

  test("counts again after a whole run that left it alone", () => {
    const outputs = new Outputs(() => false);
    const change = { file: "/p/schema.sql" };
    runsItSetsOff(() => change, outputs);
    expect(outputs.whileIdle([change])).toEqual([]);
    outputs.beginRun();
    outputs.completeRun();
    expect(outputs.whileIdle([change])).toEqual([change]);
  });
});

describe("the sources", () => {
  async function inputsOf(project, entry) {
    const fields = { controllers: [{ name: "op", directory: project.directory, ...entry }] };
    const [inputs, warnings] = [new Inputs(), []];
    await inputs.readControllers({ sources: [], controllers: fields }, toControllers(fields), (text) =>
      warnings.push(text),
    );
    return { inputs, warnings };
  }

  test("of a program that nothing builds do not run it again", async ({ project }) => {
    project.write({ "bin/op": "\0", "main.go": "1", "op.py": "1" });
    utimesSync(project.path("bin/op"), 1, 1);
    const { inputs, warnings } = await inputsOf(project, { command: "bin/op --flag" });
    expect(["bin/op", "main.go"].map((file) => inputs.needsRestart(project.path(file)))).toEqual([true, false]);
    const rebuilt = { file: project.path("bin/op") };
    expect(new Outputs((file) => inputs.isNamed(file)).whileBusy([rebuilt])).toEqual([rebuilt]);
    expect(new Outputs(() => false).whileBusy([rebuilt])).toEqual([]);
    expect(warnings).toEqual([expect.stringContaining("has no build")]);
    expect(() => inputs.requireRebuilt([project.path("main.go")])).toThrow(/op is older than .*main\.go/);
    for (const entry of [{ command: "bin/op op.py" }, { command: "bin/op", build: "make" }]) {
      const other = await inputsOf(project, entry);
      expect([other.inputs.needsRestart(project.path("op.py")), other.warnings]).toEqual([true, []]);
    }
  });

  test("that are listed are the only ones, and must exist", async ({ project }) => {
    project.write({ "api/a.go": "1", "other.go": "1" });
    const { inputs } = await inputsOf(project, { command: "true", sources: [project.path("api")] });
    expect(["api/a.go", "other.go"].map((file) => inputs.needsRestart(project.path(file)))).toEqual([true, false]);
    await expect(inputsOf(project, { command: "true", sources: ["**/*.go"] })).rejects.toThrow("not patterns");
  });
});
