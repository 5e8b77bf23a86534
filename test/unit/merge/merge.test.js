import { appendFileSync, symlinkSync } from "node:fs";
import { describe, expect } from "vitest";
import { mergeRecords } from "../../../src/record/merge.ts";
import { statusOf } from "../../../src/record/run-state.ts";
import { test } from "../../support/cli.js";
import { epoch, interval, killedAt, record } from "./records.js";

const broken = (name) => ({ name, problems: [{ message: `${name} broke` }] });
const optionsFor = (index, cases, { shard, ...more } = {}) => ({
  ...{ cases, startsAt: index, ...more },
  shard: { index, of: 2, total: 3, ...shard },
});
const shard = (...parts) => record(optionsFor(...parts));
const [first, second] = [shard(1, ["a", "b"]), shard(2, ["c"])];

async function merge(project, records) {
  project.write(Object.fromEntries(Object.entries(records).map(([name, text]) => [`all/${name}/events.jsonl`, text])));
  return read(await mergeRecords([project.path("all")]));
}

async function read(run) {
  const events = [];
  for await (const event of run.events()) events.push(event);
  const verdicts = [...run.state.cases.values()].map((one) => `${one.name} ${statusOf(one)}`);
  return { ...run, events, verdicts, ofType: (type) => events.filter((event) => event.type === type) };
}

test("shards become one run, with each case once and the events in time order", async ({ project }) => {
  const { state, faults, events, verdicts, ofType } = await merge(project, { z: first, y: second });
  expect([state.status, faults, verdicts]).toEqual(["passed", [], ["a passed", "b passed", "c passed"]]);
  expect([events[0].type, events.at(-1).type]).toEqual(["run-started", "run-finished"]);
  for (const type of ["run-started", "cluster-chosen", "cases-found", "run-finished"])
    expect(ofType(type)).toHaveLength(1);
  expect(ofType("case-started").map((event) => event.case)).toEqual([0, 2, 1]);
  expect(events.map(({ at }) => at)).toEqual(events.map(({ at }) => at).sort((a, b) => a - b));
  expect([state.startedAt, state.now, state.shard]).toEqual([epoch + 1, epoch + 201, undefined]);
});

test("whatever names a case follows it to its new id, and a monitor has one result", async ({ project }) => {
  const result = (status, findings) => ({
    ...{ at: 95, type: "monitor-result", monitor: "pods", name: "no restarts" },
    ...{ enforced: false, status, findings },
  });
  const more = [
    interval("pods", "web", 20, 30, { case: 0 }),
    { at: 40, type: "from-a-later-release", case: 0 },
    { at: 50, type: "cluster-simulated" },
    result("failed", [{ message: "restarted", from: 20, to: 30, cases: [0] }]),
  ];
  const { state, ofType } = await merge(project, {
    1: shard(1, ["a", "b"], { more: [result("passed", [])] }),
    2: shard(2, ["c"], { more }),
  });
  expect(state.cases.get(2).name).toBe("c");
  expect([ofType("interval")[0].case, ofType("from-a-later-release")[0].case]).toEqual([2, 2]);
  expect(state.monitorResults).toMatchObject([{ status: "failed", findings: [{ message: "restarted", cases: [2] }] }]);
  expect([state.status, state.isSimulated]).toEqual(["passed", true]);
});

test("a shard's failure fails the run without being a fault of the merge", async ({ project }) => {
  const { state, faults, verdicts } = await merge(project, {
    1: shard(1, ["a", broken("b")]),
    2: shard(2, ["c"], { status: "failed", problems: [{ message: "the operator exited" }] }),
  });
  expect([state.status, faults, verdicts]).toEqual(["failed", [], ["a passed", "b failed", "c passed"]]);
  expect(state.problems).toEqual([{ message: "shard 2 of 2: the operator exited" }]);
});

describe("a shard that ran more than once counts once", () => {
  const early = { startsAt: -500 };
  const late = { startsAt: 500 };
  test.for([
    ["killed in a case", killedAt("case-finished", optionsFor(2, [broken("c")], early))],
    ["killed after the one that finished", killedAt("case-finished", optionsFor(2, [broken("c")], late))],
    ["killed with another split", killedAt("case-finished", optionsFor(2, ["a"], { ...early, shard: { split: "x" } }))],
    ["killed before it named its shard", killedAt("shard", optionsFor(2, ["c"], early))],
    ["killed before its first event", ""],
    ["evicted", shard(2, [{ name: "c", status: "interrupted" }], { ...late, status: "interrupted" })],
    ["failed, and then passed", shard(2, [broken("c")], early)],
  ])("%s", async ([, other], { project }) => {
    const { state, faults, verdicts, ofType } = await merge(project, { first, second, other });
    expect([state.status, faults, verdicts]).toEqual(["passed", [], ["a passed", "b passed", "c passed"]]);
    expect(ofType("warning").map(({ message }) => message)).toEqual([expect.stringContaining("all/other/")]);
  });

  test("passed, and then failed", async ({ project }) => {
    const { state, verdicts } = await merge(project, { first, second, again: shard(2, [broken("c")], late) });
    expect([state.status, verdicts.at(-1)]).toEqual(["failed", "c failed"]);
  });
});

const otherSuite = { startsAt: 500, shard: { split: "other" } };

test.for([
  ["a missing shard", { first }, ["shard 2 of 2 is missing"]],
  [
    "a shard that was killed",
    { first, second: killedAt("run-finished", optionsFor(2, ["c"])) },
    ["shard 2 of 2 is incomplete: its run did not finish"],
  ],
  ["an interrupted shard", { first, second: shard(2, ["c"], { status: "interrupted" }) }, ["was interrupted"]],
  ["a shard that could not run", { first, second: shard(2, [], { status: "error" }) }, ["ended with an error"]],
  ["a shard that left an empty record", { first, second: "" }, ["shard 2 of 2 is missing", "is empty"]],
  [
    "different splits",
    { first, second: shard(2, ["c"], { shard: { split: "xyz" } }) },
    ["disagreed on the split: shard 1 of 2 (3 cases, split abc) against shard 2 of 2 (3 cases, split xyz)"],
  ],
  ["different numbers of shards", { first, second: shard(2, ["c"], { shard: { of: 3 } }) }, ["disagreed"]],
  ["different totals", { first, second: shard(2, ["c"], { shard: { total: 4 } }) }, ["disagreed"]],
  ["a case in two shards", { first, second: shard(2, ["b", "c"]) }, ["more than one of them ran b"]],
  ["a case in no shard", { first, second: shard(2, []) }, ["ran 2 cases, and their split has 3"]],
  [
    "a later suite, which must not replace the first",
    { first, second, third: shard(1, ["x", "y"], otherSuite), fourth: shard(2, ["z"], otherSuite) },
    ["disagreed"],
  ],
  [
    "a killed run among those without shards",
    { one: record({ cases: ["a"] }), two: killedAt("run-finished", { cases: ["b"], startsAt: 5 }) },
    ["two/events.jsonl is incomplete"],
  ],
])("%s fails the run", async ([, records, expected], { project }) => {
  const { state, faults } = await merge(project, records);
  expect(faults).toEqual(expected.map((text) => expect.stringContaining(text)));
  expect([state.status, state.problems.map(({ message }) => message)]).toEqual(["failed", faults]);
});

test("the cases of a killed shard have not passed", async ({ project }) => {
  const { verdicts } = await merge(project, { first: killedAt("step-finished", optionsFor(1, ["a", "b"])), second });
  expect(verdicts).toEqual(["a interrupted", "b skipped", "c passed"]);
});

test("records without shards merge, however they are named, and a copy counts once", async ({ project }) => {
  const [one, two, three] = ["a", "b", "c"].map((name, startsAt) => record({ cases: [name], startsAt }));
  project.write({ "one/events.jsonl": one, "two.jsonl": two, "copy.jsonl": two, "x/events.jsonl": three });
  project.write({ "deep/er/": "" });
  symlinkSync(project.path("x"), project.path("deep/er/link"));
  const { faults, verdicts } = await read(
    await mergeRecords(["one", "two.jsonl", "copy.jsonl", "deep", "one"].map(project.path)),
  );
  expect([faults, verdicts]).toEqual([[], ["a passed", "b passed", "c passed"]]);
});

test("one record stays as it is, and as it was when it was read", async ({ project }) => {
  const whole = record({ cases: ["a"] });
  const cut = killedAt("run-finished", { cases: ["a"] });
  project.write({ "events.jsonl": cut });
  const run = await mergeRecords([project.directory]);
  appendFileSync(project.path("events.jsonl"), whole.slice(cut.length));
  const { state, faults, records, events } = await read(run);
  expect([state.status, faults, records, events.at(-1).type]).toEqual([undefined, [], 1, "case-finished"]);
});

test.for([
  [{ first, second: second.replace('"format":1', '"format":2') }, "upgrade seatrial"],
  [{ first, second: second.replace("\n", "\n{\n") }, "not an event"],
  [{ first: "", second: "" }, "this record is empty"],
  [{}, "cannot read this record"],
])("refusal %#", async ([records, message], { project }) => {
  await expect(merge(project, records)).rejects.toThrow(message);
});
