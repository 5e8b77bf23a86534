import { expect } from "vitest";
import { mergeRecords } from "../../../src/record/merge.ts";
import { test } from "../../support/cli.js";
import { crashBug, finding, searchEvents } from "../html/searches.js";
import { linesOf } from "./records.js";

const shard = (index, options) => ({ startsAt: index, shard: { index, of: 2, total: 0 }, ...options });

async function merge(project, ...searches) {
  project.write(Object.fromEntries(searches.map((one, n) => [`all/${n}/events.jsonl`, linesOf(searchEvents(one))])));
  const run = await mergeRecords([project.path("all")]);
  const events = [];
  for await (const event of run.events()) events.push(event);
  const [findings, summaries] = ["explore-finding", "explore-summary"].map((type) =>
    events.filter((event) => event.type === type),
  );
  return { ...run, findings, summaries };
}

test("the shards of a search give each finding once, with its own case, and one summary", async ({ project }) => {
  const { state, faults, findings, summaries } = await merge(
    project,
    shard(1, { findings: [crashBug], untested: 1, summary: { left: 3, unconfirmed: 1 } }),
    shard(2, { findings: [{ ...crashBug, trials: ["another"] }, finding("b", "arguable")], untested: 2, passed: 5 }),
  );
  expect([state.status, faults]).toEqual(["failed", []]);
  expect(findings.map(({ id, trials, case: own }) => [id, state.cases.get(own).name, trials])).toEqual([
    [crashBug.id, crashBug.trials[0], [...crashBug.trials, "another"]],
    ["b", "trial of b", ["trial of b"]],
  ]);
  expect(summaries).toMatchObject([
    { seed: "7", passed: 7, differed: 4, left: 3, unconfirmed: 1, notTested: [{ count: 3 }], medianTrialMs: undefined },
  ]);
});

test("one shard's excuse does not hide what failed another", async ({ project }) => {
  const excused = { ...crashBug, excused: "known" };
  const { findings } = await merge(project, shard(1, { findings: [excused] }), shard(2, { findings: [crashBug] }));
  expect(findings.map((one) => one.excused)).toEqual([undefined]);
});

test("a search passes when all its shards do, though they share trials", async ({ project }) => {
  expect((await merge(project, shard(1), shard(2))).state.status).toBe("passed");
});

test.for([
  ["is missing", [shard(1)]],
  ["disagreed on the split", [shard(1), shard(2, { shard: { index: 2, of: 2, total: 0, split: "other" } })]],
])("a search fails where a shard %s", async ([fault, shards], { project }) => {
  const { state, faults } = await merge(project, ...shards);
  expect([state.status, faults]).toEqual(["failed", [expect.stringContaining(fault)]]);
});
