import { describe, expect } from "vitest";
import { configMap, script, test, testAssert, testSuite } from "../../support/cli.js";

const good = {
  "t/db/0-a.yaml": configMap("a"),
  "t/db/0-assert.yaml": configMap("a"),
  "t/db-backup/1-run.yaml": script("false"),
};
const flawed = { ...good, "t/db/1-assert.yaml": testAssert({ timeuot: 1 }), "t/broken/0-a.yaml": "kind: [\n" };

describe.concurrent("lint and list", () => {
  test("lint passes warnings, and runs nothing", async ({ project }) => {
    project.write({
      ...good,
      "kuttl-test.yaml": testSuite({ testDirs: ["t"], paralel: 2, commands: [{ command: "touch ran" }] }),
    });

    const { code, stdout } = await project.run("lint");
    expect(stdout).toContain(
      'kuttl-test.yaml:7: a TestSuite has no field "paralel", so it is ignored; did you mean "parallel"?',
    );

    expect(stdout).toContain("2 cases: 0 errors, 1 warning");
    expect([code, project.has("ran"), project.has(".seatrial")]).toEqual([0, false, false]);
  });

  test("lint fails a case that does not load, and gives JSON", async ({ project }) => {
    const { code, stdout } = await project.write(flawed).run("lint t --json");
    expect(JSON.parse(stdout)).toMatchObject({
      cases: 3,
      findings: [
        { severity: "error", file: "t/broken/0-a.yaml", line: expect.any(Number) },
        { severity: "warning", file: "t/db/1-assert.yaml", line: 4, message: expect.stringContaining('"timeout"') },
      ],
    });
    expect(code).toBe(1);
  });

  test("list names the cases, and says which do not load", async ({ project }) => {
    const result = await project.write(flawed).run("list t");
    expect(result).toMatchObject({
      code: 1,
      stdout: "broken\ndb\ndb-backup\n",
      stderr: expect.stringContaining("t/broken/0-a.yaml"),
    });
  });

  test("list gives the steps as JSON, and takes test's flags", async ({ project }) => {
    const { code, stdout } = await project
      .write(flawed)
      .run("list t --json --test ^db$|nothing --parallel 2 --start-kind");
    expect(JSON.parse(stdout)).toMatchObject([
      {
        name: "db",
        group: "t",
        directory: "t/db",
        steps: [
          { name: "0-a", assertions: 1 },
          { name: "1-", assertions: 0 },
        ],
      },
    ]);
    expect(code).toBe(0);
  });
});

describe.concurrent("one message, and no stack", () => {
  test.for([
    ["test t --paralel 2", "unknown option '--paralel'"],
    ["test t --timeout 30s", "whole number"],
    ["test t --namespace=", "cannot be blank"],
    ["test t --report-granularity case", "step, test"],
    ["test t --test (", "not a regular expression"],
    ["test t --template-var hush-hush", "--template-var takes name=value"],
    ["test t --start-kind --start-control-plane", "only one of"],
    ["test t --attach-control-plane-output", "needs --start-control-plane"],
    ["test t --start-control-plane --context x", "starts its own cluster"],
    ["test", "no test folder"],
    ["test tt", 'did you mean "t"?'],
    ["test t --crd-dir crds", "cannot read crds"],
    ["test --config broken.yaml", "broken.yaml:3: "],
    ["test --config e2e/suite.yaml", "paths in a config file start from the working directory"],
    ["report", "there is no record"],
    ["report broken.yaml", "not the record of a seatrial run"],
  ])("%s", async ([args, text], { project }) => {
    project.write({
      ...good,
      "broken.yaml": "kind: TestSuite\ntestDirs:\n\t- t\n",
      "e2e/suite.yaml": testSuite({ testDirs: ["cases"] }),
      "e2e/cases/c/": "",
    });
    const { code, stderr, output } = await project.run(args);
    expect(stderr).toContain(text);
    expect(stderr.match(/^error: /gm)).toHaveLength(1);
    expect(output).not.toMatch(/^\s+at |internal error|hush-hush/m);
    expect(code).toBe(2);
  });
});

test("--version and version agree", async ({ project }) => {
  const { stdout } = await project.run("--version");
  expect(stdout).toMatch(/^seatrial \d+\.\d+\.\d+\n$/);
  expect(await project.run("version")).toMatchObject({ code: 0, stdout });
});
