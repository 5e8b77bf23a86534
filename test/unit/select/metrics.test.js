import fc from "fast-check";
import { expect, test } from "vitest";
import { parseBudget } from "../../../src/select/budget.ts";
import { shareFor } from "../../../src/select/confidence.ts";
import { solve } from "../../../src/select/learner.ts";
import { ranksOf, Tally } from "../../../src/select/metrics.ts";

const orders = (items) =>
  items.length < 2 ? [items] : items.flatMap((item, i) => orders(items.toSpliced(i, 1)).map((rest) => [item, ...rest]));
const mean = (numbers) => numbers.reduce((a, b) => a + b) / numbers.length;

test("ties score as the mean over every way to break them", () => {
  const runs = fc.tuple(
    fc.array(fc.nat(2), { minLength: 5, maxLength: 5 }),
    fc.subarray([0, 1, 2, 3, 4], { minLength: 1 }),
  );
  const agrees = ([scores, failed]) => {
    const tally = new Tally();
    tally.add(ranksOf(scores, Uint32Array.from(scores.keys()), failed), 5);
    const { apfd, runsCaught, failureRecall } = tally.scorecard();
    const ranks = orders([...scores.keys()])
      .filter((order) => order.every((one, i) => i === 0 || scores[order[i - 1]] >= scores[one]))
      .map((order) => failed.map((one) => order.indexOf(one) + 1));
    expect(apfd).toBeCloseTo(1 - mean(ranks.flat()) / 5 + 1 / 10, 9);
    for (const [percent, most] of [
      [0, 0],
      [1, 1],
      [40, 2],
      [41, 3],
      [100, 5],
    ]) {
      expect(runsCaught[percent]).toBeCloseTo(mean(ranks.map((some) => Number(Math.min(...some) <= most))), 9);
      expect(failureRecall[percent]).toBeCloseTo(mean(ranks.flat().map((rank) => Number(rank <= most))), 9);
    }
  };
  fc.assert(fc.property(runs, agrees), { seed: 1, numRuns: 60 });
});

test("a confidence needs enough runs, and then takes the conformal quantile of the latest", () => {
  const shares = (length) => Array.from({ length }, (_, i) => (i + 1) / 100);
  expect(shareFor(0.95, shares(18))).toBeUndefined();
  expect(shareFor(0.95, shares(19))).toBe(0.19);
  expect(shareFor(0.95, [1, 1, 1, 1, ...shares(59)])).toBe(0.57);
  expect(shareFor(0.5, shares(9))).toBeUndefined();
  expect(shareFor(1, shares(99))).toBeUndefined();
});

test("the solver solves, and leaves an infinitely firm weight alone", () => {
  const matrix = Float64Array.of(3, 0, 2, 4);
  expect([...solve(matrix, [1, 1], Float64Array.of(8, 12))]).toEqual([expect.closeTo(1), expect.closeTo(2)]);
  expect([...solve(matrix, [Infinity, 1], Float64Array.of(8, 10))]).toEqual([0, expect.closeTo(2)]);
});

test.each([
  ["25", { type: "count", tests: 25 }],
  ["12.5%", { type: "share", share: 0.125 }],
  ["1m30s", { type: "time", ms: 90_000 }],
  ["5MIN", { type: "time", ms: 300_000 }],
  ["confidence=95%", { type: "confidence", confidence: 0.95 }],
  ...["0", "0%", "101%", "0.5", "-3", "0s", "confidence=2", "lots", ""].map((text) => [text, undefined]),
])("the budget %j", (text, budget) => {
  expect(parseBudget(text)).toEqual(budget);
});
