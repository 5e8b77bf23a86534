import { describe, expect, test } from "vitest";
import { evaluate } from "../../../src/select/evaluate.ts";
import { evidenceOf, shapes, synthetic } from "../../unit/select/synthetic.js";

function replay(history, options) {
  const rankings = new Map();
  const onRanking = (run, order) =>
    rankings.set(
      run.id,
      order.map((one) => history.tests[one].id),
    );
  return {
    ...evaluate(evidenceOf(history), { holdout: 0.4, confidences: [0.95], isFlaky: [], onRanking, ...options }),
    rankings,
  };
}
const mean = (numbers) => numbers.reduce((a, b) => a + b) / numbers.length;

describe.each(Object.entries(shapes))("with %s", (_, shape) => {
  test("it keeps up with the better simple rule, and with the confidence asked for", () => {
    const results = [1, 2, 3].map((seed) => replay(synthetic(shape, { seed, size: 120, length: 300 })));
    const leads = results.map(({ rankers: [ours, most, latest] }) => ours.apfd - Math.max(most.apfd, latest.apfd));
    // Where one cause is all there is, a simple rule is the best possible, and chance decides the last hundredth.
    expect(mean(leads)).toBeGreaterThan(shape.of.includes("change") ? 0.03 : shape.of.length > 1 ? 0.005 : -0.01);
    expect(mean(results.map(({ confidence }) => confidence[0].runsCaught))).toBeGreaterThan(0.92);
  });
});

describe("a run's ranking", () => {
  const history = synthetic(shapes["changes, bursts and flaky tests"], { size: 60, length: 120 });
  const at = history.runs.findIndex(({ failed }, i) => i > 90 && failed.length > 0);
  const { id, time, files } = history.runs[at];
  const rankingWith = (changes) => replay({ ...history, ...changes }).rankings.get(id);
  const failing = (from, to, more) =>
    history.runs.map((run, i) => (i >= from && i < to ? { ...run, failed: ["t41"], ...more } : run));
  const edit = (when) => ({ commits: [{ id: "c", time: when, files: [...files, { path: history.tests[41].path }] }] });
  const usual = rankingWith({});

  test("holds every test once", () => {
    expect(usual.toSorted()).toEqual(history.tests.map((one) => one.id).sort());
  });

  test("follows earlier runs and commits", () => {
    expect(rankingWith({ runs: failing(at - 1, at) }).indexOf("t41")).toBeLessThan(usual.indexOf("t41"));
    expect(rankingWith(edit(history.runs[at - 1].time)).indexOf("t41")).toBeLessThan(usual.indexOf("t41"));
  });

  test("knows nothing of its own result, later runs, or what came at the same time", () => {
    expect(rankingWith({ runs: failing(at, Infinity) })).toEqual(usual);
    expect(rankingWith(edit(time))).toEqual(usual);
    expect(rankingWith({ runs: failing(at - 1, at, { time }) })).toEqual(
      rankingWith({ runs: failing(at - 1, at, { time, failed: ["t7"] }) }),
    );
  });

  test("is not moved by passes on a retry, or by the order that tests were stored in", () => {
    expect(rankingWith({ runs: history.runs.map((run) => ({ ...run, flaky: ["t41"] })) })).toEqual(usual);
    expect(rankingWith({ tests: history.tests.toReversed() })).toEqual(usual);
  });
});

test("only the tests that ran are ranked, and flaky tests' failures are told apart", () => {
  const tests = ["a", "b", "c"].map((id) => ({ id }));
  const runs = [1, 2].map((day) => ({ id: `r${day}`, time: `2024-01-0${day}`, failed: ["b"], passed: ["a"] }));
  const { rankings, flaky, steady, confidence } = replay({ tests, runs }, { holdout: 0.5, isFlaky: [false, true] });
  expect([...rankings]).toEqual([["r2", ["b", "a"]]]);
  expect([flaky, steady, confidence]).toEqual([
    { failures: 1, apfd: 0.75 },
    { failures: 0 },
    [{ asked: 0.95, runs: 0 }],
  ]);
});

test("a holdout with no failure is too little history", () => {
  expect(() => replay({ tests: [{ id: "a" }], runs: [{ id: "r", time: "2024-01-01", failed: [] }] })).toThrow(
    "too little history",
  );
});
