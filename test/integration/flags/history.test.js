import { writeFileSync } from "node:fs";
import { describe } from "vitest";
import { test } from "../../support/cli.js";
import { classFile, exchange, storedRuns, surefire } from "../../unit/history/support.js";
import { serveGitHub } from "../history/github-server.js";

describe.concurrent("history crawl github", () => {
  const crawl = (project, { api }, flags) =>
    project.run(`history crawl github acme/shop --api-url ${api.url} ${flags}`, {
      env: { GITHUB_TOKEN: undefined, GH_TOKEN: undefined },
    });
  const artifacts = ["unit", "e2e"].map((name) => ({ name, files: { "a.xml": surefire({ [name]: "passed" }) } }));
  const runs = [{ head_branch: "work" }, { name: "Nightly" }, {}].map((more, i) => ({
    id: 3 - i,
    conclusion: "success",
    artifacts,
    more,
  }));

  test.for([
    ["--branch work", ["3: e2e,unit"]],
    ["--workflow Nightly --artifacts e2*", ["2: e2e"]],
    ["--after 2024-01-01T12:00:00Z", ["2: e2e,unit", "3: e2e,unit"]],
    ["--max-runs 1", ["3: e2e,unit"]],
  ])("%s adds %j", async ([flags, added], { project, expect, onTestFinished }) => {
    const server = await serveGitHub(runs);
    onTestFinished(server.close);
    const { code, output } = await crawl(project, server, flags);
    expect(code, output).toBe(0);
    expect(storedRuns(project).map(({ id, ran }) => `${id.at(-1)}: ${ran}`.replaceAll(".works", ""))).toEqual(added);
  });

  test("--max-wait gives up on a longer rate limit", async ({ project, expect, onTestFinished }) => {
    const server = await serveGitHub([], () => ({ status: 429, headers: { "retry-after": "600" } }));
    onTestFinished(server.close);
    const { stderr } = await crawl(project, server, "--max-wait 1m");
    expect(stderr).toContain("rate limit lasts for 10");
  });
});

describe.concurrent("with a history", () => {
  const ids = ["s.ATest", "s.BTest", "s.CTest"];
  const history = exchange("h", {
    tests: ids.map((id) => ({ id })),
    runs: [{ id: "r", time: "2024-01-01", failed: ["s.ATest", "s.BTest"], flaky: ["s.CTest"] }],
  });
  const json = async (project, line) => JSON.parse((await project.run(line)).stdout);

  test("--top shortens the lists, and --exclude-flaky the selection", async ({ project, expect }) => {
    await project.write({ ...history, changed: "x.java\n" }).run("history import h");
    expect((await json(project, "history stats --json --top 1")).mostFailing).toHaveLength(1);
    const selected = await json(project, "select --changed changed --budget 100% --exclude-flaky");
    expect(selected.sort()).toEqual(["s.ATest", "s.BTest"]);
  });

  test.for([
    ["history import", "--classes classes", "", true],
    ["select", "", "--classes classes", true],
    ["neither", "", "", false],
  ])("--classes, given to %s, tells which test uses a changed class", async (row, { project, expect }) => {
    const [, importing, selecting, isKnown] = row;
    const source = "src/main/java/s/Tax.java";
    project.write({ ...history, "classes/": "", [source]: "", changed: `${source}\n` });
    writeFileSync(project.path("classes/B.class"), classFile("s/BTest", "s/Tax", "()V"));
    await project.run(`history import h ${importing}`.trim());
    const { stderr } = await project.run(`select --changed changed --budget 100% --explain ${selecting}`.trim());
    expect(/s\.BTest: .*uses changed code/.test(stderr), stderr).toBe(isKnown);
  });
});
