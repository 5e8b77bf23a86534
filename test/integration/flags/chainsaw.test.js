// Chainsaw's flags that need no cluster.
import { describe } from "vitest";
import { document, patient, sh } from "../../cluster/chainsaw/support.js";
import { test } from "../../support/cli.js";

const named = (name, operation = sh("true"), labels) =>
  document("Test", { steps: [{ name: "only", try: [operation] }] }, { name, labels });
const printing = (expression) =>
  named("a", sh('printf %s "$V" > seen', { env: [{ name: "V", value: `(${expression})` }] }));
const run = (project, flags) => project.run(["test", "--no-cluster", ...patient, ...flags.split(" ")]);

describe.concurrent("Chainsaw's flags", () => {
  test.for([
    ["", "one/a two/b"],
    ["--selector tier=slow", "b"],
    ["--exclude-test-regex chainsaw/a", "b"],
    ["--full-name --include-test-regex chainsaw/one", "a"],
    ["--test-file other", "c"],
    ["--remarshal", "one/a two/b"],
  ])("with '%s' the tests are %s", async ([flags, names], { project, expect }) => {
    project.write({
      "one/chainsaw-test.yaml": named("a"),
      "two/chainsaw-test.yaml": named("b", undefined, { tier: "slow" }),
      "two/other.yaml": named("c"),
    });
    const { stdout, output } = await project.run(`list ${flags}`.trim());
    expect(stdout.trim().replaceAll("\n", " "), output).toBe(names);
  });

  test("--values are merged in order, and --set beats them", async ({ project, expect }) => {
    project.write({
      "chainsaw-test.yaml": printing("join(' ', [$values.a, $values.b, $values.c, type($values.d)])"),
      "first.yaml": { a: "first", b: "first", c: "first" },
      "second.yaml": { b: "second", c: "second" },
    });
    const { code, output } = await run(project, "--values first.yaml,second.yaml --set c=set --set-string d=1");
    expect(code, output).toBe(0);
    expect(project.read("seen")).toBe("first second set string");
  });

  test.for([
    ["cel", 0],
    ["jp", 1],
  ])("with --default-compiler %s, a CEL expression gives %i", async ([compiler, code], { project, expect }) => {
    project.write({ "chainsaw-test.yaml": printing("'abc'.startsWith('a') ? 'yes' : 'no'") });
    expect(await run(project, `--default-compiler ${compiler}`)).toMatchObject({ code });
    expect(project.has("seen") && project.read("seen")).toBe(code === 0 && "yes");
  });

  test("--report-format and --report-path say what is written, and where", async ({ project, expect }) => {
    await run(project.write({ "chainsaw-test.yaml": named("a") }), "--report-format JUNIT-STEP --report-path out");
    expect(project.read("out/chainsaw-report.xml")).toMatch(/<testcase [^>]*name="only"/);
  });
});
