import { expect } from "vitest";
import { test } from "../../support/cli.js";
import { killedAt, record } from "../../unit/merge/records.js";

const shard = (index, cases) => record({ cases, startsAt: index, shard: { index, of: 2, total: 2 } });
const failing = [{ name: "b", problems: [{ message: "b broke" }] }];

test("shards give one JUnit file", async ({ project }) => {
  project.write({ "all/1/events.jsonl": shard(1, ["a"]), "all/2/events.jsonl": shard(2, ["b"]) });
  const { code, stdout } = await project.run("report all --report xml --report-granularity test");
  expect([code, stdout]).toEqual([0, expect.stringContaining("2 passed, 0 failed")]);
  expect(project.read("kuttl-report.xml").match(/<testcase [^>]*name="\w"/g)).toHaveLength(2);
  expect(project.read("kuttl-report.xml")).toContain('tests="2" failures="0"');
});

test("a missing shard is in every report, and fails the command", async ({ project }) => {
  project.write({ "1/events.jsonl": shard(1, ["a"]) });
  const { code, stdout } = await project.run("report 1 --quiet --report xml,json,tap,html,intervals");
  expect(code).toBe(1);
  const files = ["xml", "json", "tap", "html", "intervals.json"].map((ending) =>
    project.read(`kuttl-report.${ending}`),
  );
  for (const text of [stdout, ...files]) expect(text).toContain("shard 2 of 2 is missing");
  expect(files[0]).toMatch(/<testsuites [^>]*failures="1"/);
});

test.for([
  ["several records, of which one failed", { a: shard(1, ["a"]), b: shard(2, failing) }, 1, "b broke"],
  ["one record that failed", { a: record({ cases: failing }) }, 0, "b broke"],
  [
    "the only shard, which failed",
    { a: record({ cases: failing, shard: { index: 1, of: 1, total: 1 } }) },
    0,
    "b broke",
  ],
  ["one record that was cut short", { a: killedAt("case-finished", { cases: ["a"] }) }, 0, "incomplete"],
  ["a newer format", { a: record().replace('"format":1', '"format":2') }, 2, "in format 2, and this one reads up to"],
])("%s", async ([, records, expected, text], { project }) => {
  const { code, output } = await project.write(records).run(["report", ...Object.keys(records), "--report", "html"]);
  expect([code, output, project.has("kuttl-report.html")]).toEqual([expected, expect.stringContaining(text), code < 2]);
});
