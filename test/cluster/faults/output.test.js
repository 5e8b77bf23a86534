// A run that cannot write what it has to say still cleans up.
import { describe, expect } from "vitest";
import { apiOf, configMapPath, eventually } from "../../support/api.js";
import { bin, configMap, script } from "../../support/cli.js";
import { onBare, test } from "../kuttl/support.js";

const isEmpty = async (namespace) => (await apiOf("bare").get(configMapPath(namespace))).items.length === 0;

/** Runs the program from a shell, which calls it as "$@". */
function runFromShell(project, line, args) {
  const words = JSON.stringify(["-c", line, "sh", process.execPath, bin]);
  const spawning = `require("child_process").spawnSync("sh", [...${words}, ...process.argv.slice(2)], { stdio: "inherit" })`;
  project.write({ "shell.cjs": `process.exit(${spawning}.status)` });
  return project.run(args, { ...onBare, program: project.path("shell.cjs") });
}

describe.concurrent("output that cannot be written", () => {
  // A limit on the size of files fails each write as a full disk does, and needs no privilege.
  test.for([0, 1])("with room for %i blocks in a file, each loss is told", async (blocks, { project }) => {
    const namespace = await apiOf("bare").namespace();
    project.write({ "t/c/0-a.yaml": ["a", "b", "c", "d"].map((name) => configMap(name)) });
    const args = ["test", "t", `--namespace=${namespace}`, "--record=record", "--report=xml,html"];
    const { code, output } = await runFromShell(project, `ulimit -f ${blocks}; exec "$@"`, args);
    for (const loss of ["the run's record", "a journal", "the report kuttl-report.xml"])
      expect(output).toMatch(new RegExp(`cannot write ${loss}.*: file too large`));
    expect(output).toContain("this run is not added to the history");
    expect(output).toContain("1 passed, 0 failed");
    expect(output).not.toContain("internal error");
    expect(code).toBe(2);
    expect(project.has("kuttl-report.xml")).toBe(false);
    expect(await isEmpty(namespace)).toBe(true);
  });

  test("a step that needs a temporary file fails with the cause", async ({ project }) => {
    const namespace = await apiOf("bare").namespace();
    project.write({ "t/c/0-a.yaml": configMap("a"), "t/c/1-b.yaml": script("true") });
    const { code, output } = await runFromShell(project, 'ulimit -f 0; exec "$@"', [
      "test",
      "t",
      `--namespace=${namespace}`,
    ]);
    expect(output).toMatch(/1-b.yaml:\d+: cannot write a file: file too large/);
    expect(code).toBe(1);
    expect(await isEmpty(namespace)).toBe(true);
  });

  test("a closed standard output stops the run", async ({ project }) => {
    const namespace = await apiOf("bare").namespace();
    project.write({
      "t/prints/0-a.yaml": script("until [ -f ../../closed ]; do sleep 0.05; done"),
      "t/waits/0-a.yaml": configMap("a"),
      "t/waits/1-b.yaml": script("touch ../../created; sleep 600"),
    });
    const run = project.start(`test t --namespace=${namespace} --timeout=600 --report=xml`, onBare);
    await eventually(() => expect(project.has("created")).toBe(true));
    run.child.stdout.destroy();
    project.write({ closed: "" });
    const stderr = "error: cannot write to standard output: its reader has closed it\n";
    expect(await run.finished).toMatchObject({ code: 2, stderr });
    expect(await isEmpty(namespace)).toBe(true);
    expect(project.has("kuttl-report.xml")).toBe(true);
  });

  test.for([
    ['"$@" > /dev/full', 2, "error: cannot write to standard output: no space left on device\n"],
    ['{ "$@"; echo $? > code; } | true; exit $(cat code)', 0, ""],
  ])("another command in %s gives %i", async ([line, code, stderr], { project }) => {
    project.write({ "t/c/0-a.yaml": configMap("a") });
    expect(await runFromShell(project, line, "list t")).toMatchObject({ code, stderr });
  });
});
