import { describe } from "vitest";
import { configMap, script, test } from "../../support/cli.js";
import { commit, git, storedRuns } from "../../unit/history/support.js";

const cluster = { cluster: "bare" };
/** Each case notes that it ran, in a file that git ignores. */
const noting = (name, more = "") => script(`echo ${name} >> "$ORDER"; ${more}`);

async function runCases(project, args) {
  project.write({ order: "" });
  const options = { ...cluster, env: { ORDER: project.path("order") } };
  const result = await project.run(`test ${args} --monitors off --parallel 1 --namespace default`, options);
  return { ...result, ran: project.read("order").split("\n").filter(Boolean) };
}

const ignored = { ".gitignore": "order\n*.xml\n/*.db\nonce\n" };

describe.concurrent("test and its history", () => {
  test("a run adds itself, and its cases have the same ids by every way in", async ({ project, expect }) => {
    commit(project, {
      ...ignored,
      "e2e/good/00-step.yaml": noting("good"),
      "e2e/bad/00-step.yaml": noting("bad", "false"),
      "e2e/shaky/00-step.yaml": noting("shaky", "test -e once || { touch once; false; }"),
    });
    const head = commit(project, { "main.go": "package main\n" });
    expect((await runCases(project, "./e2e/ --retries 1 --report xml --report-name steps")).code).toBe(1);
    const verdicts = { failed: ["e2e/bad"], flaky: ["e2e/shaky"], ran: ["e2e/bad", "e2e/good", "e2e/shaky"] };
    expect(storedRuns(project)).toMatchObject([{ commit: head, dirty: false, paths: ["main.go"], ...verdicts }]);
    expect(git(project, "status", "--porcelain")).toBe("");

    await project.run("report --report xml --report-name cases --report-granularity test");
    const sources = [".seatrial/runs", "steps.xml", "cases.xml"];
    await Promise.all(sources.map((source, i) => project.run(`history import ${source} --history ${i}.db`)));
    for (const i of sources.keys()) expect(storedRuns(project, `${i}.db`)).toMatchObject([verdicts]);
    expect((await project.run(["history", "import", ...sources])).stdout).toContain("added 0 runs");
  });

  test("the longest case starts first, outside git too, unless the history is off or broken", async ({
    project,
    expect,
  }) => {
    // Longer than all that came before it, however slow the machine.
    const outlast = `sleep $(($(date +%s) - ${Math.floor(Date.now() / 1000)} + 1))`;
    project.write({ "e2e/a/00-step.yaml": noting("a"), "e2e/b/00-step.yaml": noting("b", outlast) });
    expect((await runCases(project, "e2e")).ran).toEqual(["a", "b"]);
    project.write({ "e2e/b/00-step.yaml": noting("b"), "junk.db": "no history at all\n".repeat(99) });
    expect((await runCases(project, "e2e --no-history")).ran).toEqual(["a", "b"]);
    expect(storedRuns(project)).toHaveLength(1);
    expect((await runCases(project, "e2e")).ran).toEqual(["b", "a"]);
    const broken = await runCases(project, "e2e --history junk.db");
    expect([broken.code, broken.output]).toEqual([
      0,
      expect.stringContaining("not added to the history: this is not a seatrial history"),
    ]);
  });

  test("--select runs the cases that use the changed kind or file, and reports the rest", async ({
    project,
    expect,
  }) => {
    commit(project, {
      ...ignored,
      "pkg/configmap_controller.go": "package pkg\n",
      "shared/check.sh": "true\n",
      "e2e/a/00-step.yaml": noting("a"),
      "e2e/b/00-step.yaml": noting("b", "sh ../../shared/check.sh"),
      "e2e/c/00-step.yaml": [noting("c"), configMap(`made-by-${project.directory.slice(-6).toLowerCase()}`)],
    });
    project.write({ "pkg/configmap_controller.go": "package pkg // edited\n" });
    const { ran, code, output } = await runCases(project, "e2e --select 1 --explain --report xml");
    expect([ran, code, output]).toEqual([["c"], 0, expect.stringContaining("e2e/c: it uses changed code directly")]);
    expect(project.read("kuttl-report.xml").match(/<skipped message="not run/g)).toHaveLength(2);
    expect(storedRuns(project)).toMatchObject([
      { ran: ["e2e/c"], dirty: true, paths: ["pkg/configmap_controller.go"] },
    ]);

    commit(project, {});
    project.write({ "shared/check.sh": ":\n" });
    const all = await runCases(project, "e2e --order risk");
    expect([all.ran[0], all.ran.length]).toEqual(["b", 3]);
  });

  test("--affected runs only the touched operator's suite, and fails if that does", async ({ project, expect }) => {
    const operator = (name) => ({
      [`${name}/go.mod`]: `module ${name}\n`,
      [`${name}/tests/one/00-step.yaml`]: noting(name, "false"),
    });
    const base = commit(project, { ...ignored, ...operator("db"), ...operator("web") });
    commit(project, { "README.md": "words\n" });
    expect(await runCases(project, `db/tests web/tests --affected --since ${base}`)).toMatchObject({
      ran: [],
      code: 0,
    });
    commit(project, { "web/main.go": "package main\n" });
    expect(await runCases(project, `db/tests web/tests --affected --since ${base}`)).toMatchObject({
      ran: ["web"],
      code: 1,
    });
    const unknown = await runCases(project, "db/tests --affected --since nope");
    expect(unknown).toMatchObject({ ran: [], code: 2, stderr: expect.stringContaining('no commit "nope"') });
  });
});
