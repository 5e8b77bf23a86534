// The package's `loadSuite` and `runSuite`, as built from the working tree.
import { describe, inject } from "vitest";
import { loadSuite, runSuite } from "../../../dist/index.js";
import { eventually } from "../../support/api.js";
import { configMap, script, test, testSuite } from "../../support/cli.js";

const optionsFor = (project, more) => ({
  cwd: project.directory,
  dirs: ["t"],
  kubeconfig: inject("bareKubeconfig"),
  args: ["--skip-delete", "--timeout=90"],
  ...more,
});

describe.concurrent("the API", () => {
  test("loadSuite lists the chosen cases, with the line of a mistake", async ({ project, expect }) => {
    project.write({
      "mine.yaml": testSuite({ testDirs: ["t"] }),
      "t/good/0-make.yaml": configMap("a"),
      "t/good/0-assert.yaml": configMap("a"),
      "t/broken/0-a.yaml": "a: 1\n  b: 2\n",
      "t/other/0-a.yaml": configMap("a"),
    });
    expect(await loadSuite({ cwd: project.directory, config: "mine.yaml", test: "good|broken" })).toMatchObject([
      { name: "broken", error: { file: expect.stringContaining("0-a.yaml"), line: 2 } },
      { name: "good", group: "t", steps: [{ name: "0-make", assertions: 1 }] },
    ]);
    await expect(loadSuite({ cwd: project.directory, dirs: ["missing"] })).rejects.toThrow("missing");
  });

  test("runSuite gives each verdict, passes on the output, and keeps the record", async ({ project, expect }) => {
    project.write({ "t/good/0-a.yaml": script('test "$GIVEN" = yes'), "t/bad/0-a.yaml": script("exit 3") });
    const printed = [];
    const options = { env: { GIVEN: "yes" }, record: "kept", onOutput: (text) => printed.push(text) };
    expect(await runSuite(optionsFor(project, options))).toMatchObject({
      passed: false,
      status: "failed",
      cases: [
        { name: "bad", status: "failed", problems: [{ message: expect.stringContaining("status 3") }] },
        { name: "good", status: "passed", problems: [] },
      ],
    });
    expect(printed.join("")).toContain("1 passed, 1 failed");
    expect(project.read("kept/events.jsonl")).toContain('"run-finished"');
    // The record of the run before must not be taken for this one's.
    await expect(runSuite(optionsFor(project, { record: "kept", dirs: ["missing"] }))).rejects.toThrow("missing");
  });

  test("runSuite passes a good suite, and by default keeps no record", async ({ project, expect }) => {
    project.write({ "t/good/0-a.yaml": configMap("a") });
    expect(await runSuite(optionsFor(project))).toMatchObject({ passed: true, status: "passed" });
    expect(project.has(".seatrial/runs")).toBe(false);
  });

  test("a signal interrupts the run, which resolves and has not passed", async ({ project, expect }) => {
    project.write({ "t/a/0-a.yaml": script("touch started; sleep 600") });
    const stopping = new AbortController();
    const options = optionsFor(project, { signal: stopping.signal });
    const running = runSuite(options);
    await eventually(() => expect(project.has("t/a/started")).toBe(true));
    stopping.abort(new Error("enough"));
    expect(await running).toMatchObject({ passed: false, status: "interrupted", cases: [{ status: "interrupted" }] });
    await expect(runSuite(options)).rejects.toThrow("enough");
  });
});
