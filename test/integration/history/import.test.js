import { readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { describe, expect } from "vitest";
import { readChangedFiles } from "../../../src/history/change.ts";
import { readClassFiles } from "../../../src/history/import/class-files.ts";
import { readExchange } from "../../../src/history/import/exchange.ts";
import { readHistory } from "../../../src/history/read.ts";
import { test } from "../../support/cli.js";
import { classFile, commit, exchange, git, jsonLines, storedRuns, surefire } from "../../unit/history/support.js";

const tests = [{ id: "a", path: "t/a.py" }, { id: "b" }];
const time = "2024-05-01T10:00:00Z";

describe.concurrent("history import", () => {
  test("takes a folder of reports as one run of a commit, once, and stays out of git", async ({ project, expect }) => {
    commit(project, { "a.txt": "1\n", ".gitignore": "out\n" });
    const head = commit(project, { "src/Cart.java": "1\n2\n" });
    project.write({
      "out/1.xml": surefire({ "s.CartTest": "failed" }),
      "out/deep/2.xml": surefire({ "s.PayTest": "flaky" }),
      "out/pom.xml": "<project/>",
    });
    expect((await project.run("history import out --commit HEAD")).output).toContain("added 1 run and 2 new tests");
    const files = [{ path: "src/Cart.java", additions: 2, deletions: 0 }];
    expect(storedRuns(project)).toMatchObject([
      { commit: head, files, time: Date.parse(time), failed: ["s.CartTest"], flaky: ["s.PayTest"] },
    ]);

    const before = readFileSync(project.path(".seatrial/history.db"));
    expect((await project.run(`history import out/1.xml --commit ${head}`)).output).toContain("added 0 runs");
    expect(readFileSync(project.path(".seatrial/history.db"))).toEqual(before);
    expect(git(project, "status", "--porcelain")).toBe("");
  });

  test("takes the same report again for another time, and each report apart if asked", async ({ project, expect }) => {
    project.write({
      "1.xml": surefire({ "s.ATest": "passed" }),
      "2.xml": surefire({ "s.ATest": "failed" }, "2024-06-01T00:00:00"),
      changed: "x.go\n",
    });
    await project.run("history import 1.xml 2.xml --separate");
    await project.run("history import 1.xml --changed changed --at 2024-07-01");
    expect(storedRuns(project).map(({ failed, paths }) => [failed, paths])).toEqual([
      [[], undefined],
      [["s.ATest"], undefined],
      [[], ["x.go"]],
    ]);
  });

  test("names a malformed report and stores none of the others", async ({ project, expect }) => {
    project.write({
      "out/good.xml": surefire({ "s.ATest": "passed" }),
      "out/torn.xml": "<testsuite>\n<testcase name='a'",
    });
    const { code, stderr } = await project.run("history import out");
    expect([code, stderr]).toEqual([2, expect.stringMatching(/out\/torn\.xml:2.*not well-formed/s)]);
    expect(project.has(".seatrial")).toBe(false);
  });

  test("merges histories in either order to the same, and exports what it can import", async ({ project, expect }) => {
    const one = {
      id: "r1",
      time,
      commit: "c",
      files: [{ path: "x", additions: 1, deletions: 2 }],
      failed: ["a"],
      flaky: ["b"],
      passed: [],
      durations: { a: 1.5 },
    };
    const extras = {
      commits: [{ id: "c", time, files: [{ path: "x" }] }],
      deps: [{ id: "a", uses: ["x"] }],
      flaky: [{ id: "b" }],
    };
    project.write(exchange("one", { tests, runs: [one], ...extras }));
    project.write(
      exchange("two", { tests: tests.toReversed(), runs: [{ id: "r1", time: "2024-05-02", failed: ["b"] }] }),
    );
    await Promise.all(["one", "two"].map((name) => project.run(`history import ${name} --history ${name}.db`)));
    await Promise.all([
      project.run("history merge one.db two.db one.db --history x.db"),
      project.run("history import two.db one.db --history y.db"),
    ]);
    await project.run("history export out --history y.db");
    await project.run("history import out --history z.db");
    for (const file of ["x.db", "y.db", "z.db"]) {
      expect(storedRuns(project, file)).toMatchObject([
        {
          commit: "c",
          files: one.files,
          failed: ["a"],
          flaky: ["b"],
          ran: ["a", "b"],
          durations: Float32Array.of(1500),
        },
        { failed: ["b"], ran: undefined, files: undefined },
      ]);
      const { tests, commits, deps } = readHistory(project.path(file));
      expect([tests.find(({ id }) => id === "b").listedFlaky, commits.length, deps.get("a")]).toEqual([true, 1, ["x"]]);
    }
  });

  test("stats shows the slowest, the most failing and the flaky", async ({ project, expect }) => {
    const at = (day, commit, failed, more) => ({
      id: `r${day}`,
      time: `2024-05-0${day}`,
      commit,
      failed,
      passed: ["a", "b", "c", "\x1b[2Jd"],
      ...more,
    });
    const runs = [
      at(1, "c1", ["a", "b"], { durations: { a: 900, c: 3 } }),
      at(2, "c1", ["a"], { durations: { c: 5 } }),
      at(3, "c2", ["c"], { flaky: ["\x1b[2Jd"] }),
      at(4, "c2", [], { dirty: true, durations: { a: 2 } }),
    ];
    project.write(exchange("h", { tests: [...tests, { id: "c" }], runs }));
    await project.run("history import h");
    const [text, json] = await Promise.all([project.run("history stats"), project.run("history stats --json")]);
    const { slowest, mostFailing, flaky } = JSON.parse(json.stdout);
    expect(slowest.map(({ id, durationMs }) => [id, durationMs])).toEqual([
      ["c", 4000],
      ["a", 2000],
    ]);
    expect(mostFailing[0]).toMatchObject({ id: "a", failures: 2, runs: 4, isFlaky: false });
    expect(flaky.map(({ id }) => id)).toEqual(["b", "\x1b[2Jd"]);
    expect(text.stdout).toMatch(/Most failing\n.*\n +2 +4 +2024-05-02 +a\n/);
    expect(text.stdout).not.toContain("\x1b");
  });
});

describe("the exchange format", () => {
  const read = (project) => readExchange(project.path("h"), () => {});
  const runs = [{ id: "r1", time, files: [{ path: "x" }], failed: ["a"] }];

  test("reads the same with gzip, a byte order mark, CRLF and blank lines", ({ project }) => {
    const clean = read(project.write(exchange("h", { tests, runs })));
    project.write({ "g/tests.jsonl": `\uFEFF${jsonLines(tests).replaceAll("\n", "\r\n\r\n")}` });
    writeFileSync(project.path("g/runs.jsonl.gz"), gzipSync(jsonLines(runs).trim()));
    expect(readExchange(project.path("g"), () => {})).toEqual(clean);
    expect(clean.runs).toMatchObject([{ id: "r1", complete: false, results: [{ test: "a", outcome: "failed" }] }]);
  });

  test.for([
    ["{", /not JSON/],
    ['{"id":"r2","time":"soon","failed":[]}', /time: must be a time/],
    ['{"id":"r2","time":"2024-01-01"}', /failed is missing/],
    ['{"id":"r2","time":"2024-01-01","failed":[],"files":[{"path":3}]}', /files\[0\]\.path: expected string/],
    [JSON.stringify(runs[0]), /r1 is already on line 1/],
  ])("refuses the line %s", ([line, message], { project }) => {
    project.write({ ...exchange("h", { tests }), "h/runs.jsonl": `${jsonLines(runs)}${line}\n` });
    const source = { file: project.path("h/runs.jsonl"), line: 2 };
    expect(() => read(project)).toThrow(expect.objectContaining({ message: expect.stringMatching(message), source }));
  });

  test("needs its tests", ({ project }) => {
    expect(() => read(project.write(exchange("h", { runs })))).toThrow("lacks tests.jsonl");
  });
});

test("a list of changed files may be written in several ways", ({ project }) => {
  project.write({
    changed: '\uFEFF./a/b.go\r\n\r\n# note\n a\\c.go \n/repo/d.go\n"caf\\303\\251 \\"x\\".go"\na/b.go\n',
  });
  const paths = readChangedFiles(project.path("changed"), "/repo").map(({ path }) => path);
  expect(paths).toEqual(["a/b.go", "a/c.go", "d.go", 'café "x".go']);
});

test("class files say which classes each class uses", ({ project }) => {
  project.write({ "classes/": "" });
  writeFileSync(project.path("classes/A.class"), classFile("shop/CartTest", "shop/Cart$Line", "(Ljava/lang/String;)V"));
  writeFileSync(
    project.path("classes/b.jar"),
    zipSync({ "B.class": classFile("shop/CartTest$1", "shop/CartTest", "([Lshop/Tax;)V") }),
  );
  expect(readClassFiles([project.path("classes")])).toEqual(new Map([["shop.CartTest", ["shop.Cart", "shop.Tax"]]]));
  writeFileSync(project.path("classes/C.class"), classFile("a", "b", "c").slice(0, 20));
  expect(() => readClassFiles([project.path("classes")])).toThrow("not a JVM class file");
});

test("changed files may have git's status letters, and a rename counts at both ends", ({ project }) => {
  project.write({ changed: "M\ta.go\nR087\tb.go\tc d.go\n" });
  expect(readChangedFiles(project.path("changed"), "/repo").map(({ path }) => path)).toEqual([
    "a.go",
    "b.go",
    "c d.go",
  ]);
});

test.for(["a.go b.go", "a.go,b.go,gone.go", '["a.go"]', " M a.go", "?? a.go", "3\t1\ta.go"])(
  "the line %j is not taken for one changed file",
  (line, { project }) => {
    project.write({ "a.go": "", "b.go": "", "A note.md": "", changed: `A note.md\ngone for good.md\n${line}\n` });
    expect(() => readChangedFiles(project.path("changed"), project.directory)).toThrow(
      expect.objectContaining({
        message: expect.stringContaining("more than a path"),
        source: { file: project.path("changed"), line: 3 },
      }),
    );
  },
);
