import { readFileSync, statSync, writeFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import Database from "libsql";
import { expect } from "vitest";
import { readCoverage } from "../../../src/history/coverage.ts";
import { reading, rows, writing } from "../../../src/history/database.ts";
import { readHistory, readSources } from "../../../src/history/read.ts";
import { migrations } from "../../../src/history/schema.ts";
import { addToHistory } from "../../../src/history/write.ts";
import { test } from "../../support/cli.js";
import { exchange, storedRuns, surefire } from "../../unit/history/support.js";

const run = (id, results = [{ test: "a", outcome: "failed" }]) => ({
  runs: [{ id, time: 1, complete: true, results }],
});

test("a history in format 1 opens whole", ({ project }) => {
  // As the first release wrote it. This must never be edited to follow the code.
  new Database(project.path("old.db")).exec(`
    PRAGMA application_id = 1936023924; PRAGMA user_version = 1;
    CREATE TABLE tests (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, path TEXT, duration_ms REAL,
      described_at INTEGER NOT NULL, listed_flaky INTEGER NOT NULL);
    CREATE TABLE runs (time INTEGER NOT NULL, id TEXT NOT NULL, commit_id TEXT, dirty INTEGER NOT NULL, files TEXT,
      failed TEXT NOT NULL, flaky TEXT NOT NULL, parts TEXT NOT NULL, ran BLOB, timed BLOB, durations BLOB,
      PRIMARY KEY (time, id));
    CREATE TABLE commits (id TEXT PRIMARY KEY, time INTEGER NOT NULL, files TEXT NOT NULL);
    CREATE TABLE deps (id TEXT PRIMARY KEY, uses TEXT NOT NULL);
    CREATE TABLE sources (name TEXT PRIMARY KEY) WITHOUT ROWID;
    INSERT INTO tests VALUES (0, 'a', 'a.py', 5, 9, 1), (1, 'b', NULL, NULL, 0, 0);
    INSERT INTO runs VALUES (9, 'r', 'abc', 1, '[{"path":"x","additions":1}]', '[1]', '[0]', '{"1":["m"]}',
      x'0000000001000000', x'01000000', x'00007a44');
    INSERT INTO commits VALUES ('abc', 8, '[{"path":"x"}]');
    INSERT INTO deps VALUES ('a', '["x"]');
    INSERT INTO sources VALUES ('report:1');`);
  const header = { id: "r", time: 9, commit: "abc", dirty: true, files: [{ path: "x", additions: 1 }] };
  const packed = { ran: Uint32Array.of(0, 1), timed: Uint32Array.of(1), durations: Float32Array.of(1000) };
  expect(readHistory(project.path("old.db"))).toEqual({
    tests: [
      { id: "a", path: "a.py", durationMs: 5, listedFlaky: true },
      { id: "b", listedFlaky: false },
    ],
    runs: [{ ...header, failed: [1], flaky: [0], parts: { 1: ["m"] }, ...packed }],
    commits: [{ id: "abc", time: 8, files: [{ path: "x" }] }],
    deps: new Map([["a", ["x"]]]),
  });
  expect(readSources(project.path("old.db"))).toEqual(new Set(["report:1"]));
  expect(addToHistory(project.path("old.db"), [run("next")])).toEqual({ runs: 1, knownRuns: 0, tests: 0 });
});

test("an older format is migrated by a writer, read from a copy by a reader, and kept if a step fails", ({
  project,
}) => {
  const file = project.path("h.db");
  addToHistory(file, [run("r")]);
  const before = readFileSync(file);
  const steps = [...migrations, "ALTER TABLE runs ADD COLUMN branch TEXT DEFAULT 'main'"];
  const branches = (database) => rows(database, "SELECT id, branch FROM runs");

  expect(reading(file, branches, { steps })).toEqual([["r", "main"]]);
  expect(() => writing(file, branches, { steps: [...steps, "nonsense"] })).toThrow(/syntax error/);
  expect(readFileSync(file)).toEqual(before);

  expect(writing(file, branches, { steps })).toEqual([["r", "main"]]);
  const newer = `format ${steps.length}, and this seatrial reads up to format ${migrations.length}; upgrade seatrial`;
  expect(() => readHistory(file)).toThrow(newer);
  expect(() => addToHistory(file, [run("s")])).toThrow(newer);
});

test("a file that is something else is refused and left alone", ({ project }) => {
  project.write({ "notes.db": "some notes of mine, long enough to be looked at\n".repeat(50) });
  new Database(project.path("other.db")).exec("CREATE TABLE mine (x)");
  for (const file of ["notes.db", "other.db"].map(project.path)) {
    const before = readFileSync(file);
    expect(() => addToHistory(file, [run("r")])).toThrow("not a seatrial history");
    expect(readFileSync(file)).toEqual(before);
  }
  expect(() => readHistory(project.directory)).toThrow("this is a folder");
});

test("a damaged history is said to be", ({ project }) => {
  const file = project.path("h.db");
  addToHistory(file, [run("r")]);
  writeFileSync(file, readFileSync(file).fill(0xff, 4096));
  expect(() => readHistory(file)).toThrow("damaged");
});

test.for([
  "UPDATE tests SET id = CAST(x'61ff' AS TEXT)",
  "UPDATE runs SET id = CAST(x'c3' AS TEXT)",
  "UPDATE tests SET key = 3",
  "UPDATE runs SET failed = '[0'",
  "UPDATE runs SET failed = '[1]'",
  "UPDATE runs SET files = '[{}]'",
  "UPDATE runs SET ran = x'000000'",
  "UPDATE runs SET ran = x'07000000'",
  "UPDATE runs SET time = 9e18",
])("damage that SQLite cannot see is found: %s", (damage, { project }) => {
  const file = project.path("h.db");
  addToHistory(file, [run("r")]);
  new Database(file).exec(damage);
  expect(() => readHistory(file)).toThrow("this history is damaged");
});

test("a writer gives up on a lock that is never released", ({ project }) => {
  const file = project.path("h.db");
  addToHistory(file, [run("r")]);
  writing(file, () => expect(() => addToHistory(file, [run("s")], { patienceMs: 20 })).toThrow("locked"));
  expect(addToHistory(file, [run("s")]).runs).toBe(1);
});

test("writers that start together on no file all get in", async ({ project }) => {
  const names = ["a", "b", "c", "d", "e"];
  for (const name of names)
    project.write({ [`${name}.xml`]: surefire({ [`${name}.OwnTest`]: "failed", "x.SharedTest": "passed" }) });
  const results = await Promise.all(names.map((name) => project.run(`history import ${name}.xml`)));
  expect(results.map(({ code, stderr }) => [code, stderr])).toEqual(names.map(() => [0, ""]));
  expect(
    storedRuns(project)
      .map(({ ran }) => ran)
      .sort(),
  ).toEqual(names.map((name) => [`${name}.OwnTest`, "x.SharedTest"]));
});

test("a writer killed half-way leaves the history as it was", async ({ project }) => {
  const file = project.path("h.db");
  addToHistory(file, [run("first")]);
  const size = statSync(file).size;
  const files = Array.from({ length: 5 }, (_, i) => `${"long/".repeat(60)}${i}`);
  const runs = Array.from({ length: 8000 }, (_, i) => ({ id: `r${i}`, time: "2024-01-01", files, failed: [] }));
  project.write(exchange("big", { tests: [], runs }));
  const { child, finished } = project.start("history import big --history h.db");
  // The file grows when SQLite's cache overflows, long before the commit.
  while (statSync(file).size === size && child.exitCode === null) await delay(1);
  child.kill("SIGKILL");
  expect((await finished).signal).toBe("SIGKILL");
  const ids = storedRuns(project, "h.db").map(({ id }) => id);
  expect([1, 8001]).toContain(ids.length);
  expect(ids[0]).toBe("first");
  expect(addToHistory(file, [run("after")]).runs).toBe(1);
});

test("coverage is added to the release's history, which loses nothing, and each case keeps its latest", ({
  project,
}) => {
  const file = project.path("h.db");
  writeFileSync(file, gunzipSync(readFileSync(new URL("../stored/release-0.1.0/history.db.gz", import.meta.url))));
  const before = [readHistory(file), readSources(file)];
  expect(before[0].runs).not.toEqual([]);
  expect(readCoverage(file)).toEqual([]);

  const reach = { blocks: "AQ==", requests: [], kinds: [] };
  const coverage = (time, ...ids) => {
    const cases = ids.map((id) => ({ ...reach, id, directory: id, files: [], digest: "d" }));
    return { id: "r", time, files: [], idle: reach, cases };
  };
  addToHistory(file, [{ coverage: [coverage(3, "a"), coverage(1, "a", "b"), coverage(2, "b", "c")] }]);
  expect(readCoverage(file)).toEqual([coverage(2, "b", "c"), coverage(3, "a")]);
  expect([readHistory(file), readSources(file)]).toEqual(before);

  new Database(file).exec(`UPDATE coverage SET data = '{"id": "r"}'`);
  expect(() => readCoverage(file)).toThrow("damaged");
});

test("coverage in format 2 opens whole", ({ project }) => {
  // As it was first written. This must never be edited to follow the code.
  const data = `{"id":"r","time":9,"files":[{"path":"a.go","digest":"1","declarations":[{"key":"func A","digest":"2",
    "blocks":[[0,1]]}]}],"idle":{"blocks":"","requests":["watch  pods"],"kinds":[]},"cases":[{"id":"t/a",
    "directory":"t/a","files":["b.yaml"],"kinds":["Pod"],"digest":"3","blocks":"AQ==","requests":["see  pods"]}]}`;
  new Database(project.path("old.db")).exec(`
    PRAGMA application_id = 1936023924; PRAGMA user_version = 2; ${migrations[0]}
    CREATE TABLE coverage (time INTEGER NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL, PRIMARY KEY (time, id));
    INSERT INTO coverage VALUES (9, 'r', '${data}');`);
  expect(readCoverage(project.path("old.db"))).toEqual([JSON.parse(data)]);
});
