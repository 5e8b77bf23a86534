import { renameSync, rmSync } from "node:fs";
import { describe } from "vitest";
import { test } from "../../support/cli.js";
import { commit, exchange, git } from "../../unit/history/support.js";
import { shapes, synthetic } from "../../unit/select/synthetic.js";

const names = ["cart", "pay", "ship", "tax"];
const shop = Object.fromEntries(
  names.flatMap((name) => [
    [`src/${name}.py`, "x = 1\n"],
    [`tests/test_${name}.py`, `# ${name}\n`],
  ]),
);
const idsFrom = async (project, args) => JSON.parse((await project.run(`select ${args}`)).stdout);

describe.concurrent("select", () => {
  test("takes the change from the working tree, commits, a ref or a file", async ({ project, expect }) => {
    commit(project, { ...shop, ".gitignore": "changed\n", changed: "src/cart.py\n" });
    git(project, "checkout", "-b", "work");
    commit(project, { "src/tax.py": "x = 2\n" });
    commit(project, { "src/ship.py": "x = 2\n" });
    git(project, "checkout", "main");
    commit(project, { "src/cart.py": "x = 3\n" });
    git(project, "checkout", "work");
    project.write({ "src/pay.py": "x = 2\n" });
    const asked = [
      "--num-selected-tests 1",
      "--num-commits 1 --budget 50%",
      "--since main --budget 3",
      "--changed changed --budget 1",
    ];
    const answers = await Promise.all(asked.map((args) => idsFrom(project, args)));
    const short = (ids) => ids.map((id) => /_(\w+)/.exec(id)[1]).sort();
    expect(answers.map(short)).toEqual([["pay"], ["pay", "ship"], ["pay", "ship", "tax"], ["cart"]]);
    expect(project.has(".seatrial")).toBe(false);
  });

  test("learns from git which files change together", async ({ project, expect }) => {
    commit(project, { ...shop, "schema.sql": "0" });
    commit(project, { "schema.sql": "1", "tests/test_ship.py": "1" });
    project.write({ "schema.sql": "2" });
    const { stdout, stderr } = await project.run("select --budget 1 --format lines --explain");
    expect(stdout).toBe("tests/test_ship.py\n");
    expect(stderr).toMatch(/no history yet.*1\. tests\/test_ship\.py: it was edited together/s);
  });

  test("always takes new tests, never deleted ones, and only the runner's own", async ({ project, expect }) => {
    commit(project, { ...shop, "web/a.test.ts": "" });
    const tests = [...names.map((name) => `tests/test_${name}.py`), "web/a.test.ts"].map((id) => ({ id, path: id }));
    const runs = [
      {
        id: "r",
        time: "2024-01-01",
        failed: ["tests/test_tax.py", "web/a.test.ts"],
        passed: tests.map(({ id }) => id),
      },
    ];
    await project.write(exchange(".seatrial/h", { tests, runs })).run("history import .seatrial/h");
    commit(project, { "tests/test_merged.py": "" });
    project.write({ "tests/test_un tracked.py": "" });
    rmSync(project.path("tests/test_tax.py"));
    const [few, all] = await Promise.all([
      project.run("select --budget 1 --format pytest"),
      idsFrom(project, "--budget 100%"),
    ]);
    expect(few.stdout).toBe("'tests/test_un tracked.py' tests/test_merged.py\n");
    expect(all).toHaveLength(6);
    expect(all).not.toContain("tests/test_tax.py");
  });

  test("says what to do about a shallow clone, an unknown ref, no git and bad flags", async ({ project, expect }) => {
    const fails = async (args, message) => {
      const { code, stdout, stderr } = await project.run(args);
      expect([code, stdout, stderr]).toEqual([2, "", expect.stringMatching(message)]);
    };
    await Promise.all([
      fails("select", /not a git checkout; list the changed files with --changed/),
      fails("select --budget 10% --confidence 0.9", /cannot be used with/),
      fails("select --confidence 95", /at most 1/),
      fails("select evaluate", /no history here yet/),
    ]);
    commit(project, shop);
    commit(project, { "src/tax.py": "x = 2\n" });
    await Promise.all([
      fails("select --since nope", /no commit "nope".*git fetch/),
      fails("select --num-commits 5", /this branch has 2/),
    ]);
    git(project, "clone", "--depth", "1", `file://${project.directory}`, "clone");
    rmSync(project.path(".git"), { recursive: true });
    renameSync(project.path("clone/.git"), project.path(".git"));
    const shallow = ["select --since HEAD~1", "select --num-commits 1", "history import x.xml --commit HEAD"];
    await Promise.all(shallow.map((args) => fails(args, /shallow clone.*git fetch --unshallow/)));
  });

  test("evaluate shows a table and a plot, and writes each scored run's ranking", async ({ project, expect }) => {
    const history = synthetic(shapes["changes, bursts and flaky tests"], { size: 40, length: 100 });
    await project.write(exchange("h", history)).run("history import h --history h.db");
    const { stdout } = await project.run(
      "select evaluate --holdout 0.4 --history h.db --rankings r.jsonl --plot p.svg",
    );
    const lines = project.read("r.jsonl").trim().split("\n").map(JSON.parse);
    const scored = history.runs.slice(60).filter(({ failed }) => failed.length > 0);
    expect(lines.map(({ run }) => run)).toEqual(scored.map(({ id }) => id));
    const apfds = scored.map(
      ({ failed }, i) =>
        1 - failed.reduce((sum, id) => sum + lines[i].tests.indexOf(id) + 1, 0) / failed.length / 40 + 1 / 80,
    );
    expect(stdout).toMatch(new RegExp(`seatrial +${(apfds.reduce((a, b) => a + b) / apfds.length).toFixed(3)} `));
    expect(stdout).toMatch(
      /most failed .*most recently failed .*random +0\.500.*100% \|.*Asked for 95% confidence, it caught/s,
    );
    expect(project.read("p.svg").match(/<polyline/g)).toHaveLength(10);
  });
});
