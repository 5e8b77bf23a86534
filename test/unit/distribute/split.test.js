import fc from "fast-check";
import { expect, test } from "vitest";
import { splitCases } from "../../../src/runner/selection/split.ts";
import { forAll } from "../../support/property.js";

const itemsOf = (durations) => durations.map((durationMs, i) => ({ id: `case-${i}`, durationMs }));
const sum = (items) => items.reduce((total, { durationMs }) => total + durationMs, 0);
const longest = ({ shards }) => Math.max(...shards.map(sum));
const idsOf = ({ shards }) => shards.map((shard) => shard.map(({ id }) => id).sort());

/** By trying every split. */
function bestPossible([first, ...rest], loads) {
  if (first === undefined) return Math.max(...loads);
  const choices = [...new Set(loads)].map((load) => loads.with(loads.indexOf(load), load + first));
  return Math.min(...choices.map((next) => bestPossible(rest, next)));
}

const anyItems = fc
  .array(fc.record({ durationMs: fc.option(fc.nat(100_000), { nil: undefined }), isSkipped: fc.boolean() }), {
    maxLength: 14,
  })
  .map((items) => items.map((item, i) => ({ ...item, id: `case-${i}` })));

test("every case is in exactly one shard, in whatever order the cases come", () => {
  forAll(anyItems, fc.integer({ min: 1, max: 9 }), (items, count) => {
    const [split, reversed] = [splitCases(items, count), splitCases(items.toReversed(), count)];
    expect(split.shards).toHaveLength(count);
    expect(idsOf(split).flat().sort()).toEqual(items.map(({ id }) => id).sort());
    expect(idsOf(reversed)).toEqual(idsOf(split));
    expect(reversed.fingerprint).toBe(split.fingerprint);
  });
});

test("the longest of 4 shards is within 2% of the best possible", () => {
  forAll(fc.array(fc.integer({ min: 1, max: 1000 }), { minLength: 1, maxLength: 9, size: "max" }), (durations) => {
    expect(longest(splitCases(itemsOf(durations), 4))).toBeLessThanOrEqual(
      1.02 * bestPossible(durations, [0, 0, 0, 0]),
    );
  });
});

test("the suite that is worst for a greedy split is split perfectly, also among many short cases", () => {
  const worst = [7, 7, 6, 6, 5, 5, 4, 4, 4].map((seconds) => seconds * 1000);
  expect(longest(splitCases(itemsOf(worst), 4))).toBe(12_000);
  expect(longest(splitCases(itemsOf([...worst, ...Array(400).fill(1)]), 4))).toBe(12_100);
});

test("without durations, shards differ by one case at most", () => {
  forAll(fc.nat(60), fc.integer({ min: 1, max: 9 }), (cases, count) => {
    const sizes = splitCases(itemsOf(Array(cases).fill(undefined)), count).shards.map(({ length }) => length);
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
  });
});

test("a new case counts as a typical one, and a skipped one as nothing", () => {
  const items = [...itemsOf([300, 100, 100, undefined]), { id: "skipped", durationMs: 9000, isSkipped: true }];
  const running = idsOf(splitCases(items, 2)).map((ids) => ids.filter((id) => id !== "skipped"));
  expect(running).toEqual([["case-0"], ["case-1", "case-2", "case-3"]]);
});

test("the fingerprint changes with the split, and with nothing else", () => {
  const of = (durations, count = 2) => splitCases(itemsOf(durations), count).fingerprint;
  expect(of([9, 1, 1])).toBe(of([8, 2, 2]));
  expect(new Set([of([9, 1, 1]), of([1, 9, 1]), of([9, 1, 1, 1]), of([9, 1, 1], 3)]).size).toBe(4);
});
