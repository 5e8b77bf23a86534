import { execFileSync } from "node:child_process";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseBudget } from "../../../src/select/budget.ts";
import { Checkout } from "../../../src/select/checkout/checkout.ts";
import { runners } from "../../../src/select/runners.ts";
import { select } from "../../../src/select/select.ts";
import { evidenceOf, shapes, synthetic } from "./synthetic.js";

function pick(history, budget, paths = ["src/x.py"], options = {}) {
  const evidence = evidenceOf(history);
  for (const run of evidence.runs) Object.assign(run, { timed: [], durations: [] });
  const project = { ...evidence, candidates: [...history.tests.keys()], newTests: new Set() };
  const { chosen, notes } = select(
    project,
    paths.map((path) => ({ path })),
    { budget: parseBudget(budget), ...options },
  );
  return { ids: chosen.map((one) => history.tests[one].id), notes: notes.join("\n") };
}

const seconds = { often: 60, sometimes: 10, never: 5, quiet: 100 };
const small = {
  tests: Object.entries(seconds).map(([id, length]) => ({
    id,
    path: `t/${id}.py`,
    durationMs: length * 1000,
    listedFlaky: id === "often",
  })),
  runs: [1, 2, 3].map((day) => ({
    id: `r${day}`,
    time: `2024-01-0${day}`,
    failed: day > 1 ? ["often"] : ["often", "sometimes"],
  })),
};

test("a count or a share takes the top of the ranking", () => {
  expect(pick(small, "2").ids).toEqual(["often", "sometimes"]);
  expect(pick(small, "26%").ids).toEqual(["often", "sometimes"]);
  expect(pick(small, "99").ids).toHaveLength(4);
});

test("a time takes what fits, never nothing, and needs durations", () => {
  expect(pick(small, "70s").ids).toEqual(["often", "sometimes"]);
  expect(pick(small, "30s").ids).toEqual(["sometimes", "never"]);
  expect(pick(small, "1s")).toEqual({ ids: ["often"], notes: expect.stringContaining("no test fits") });
  expect(() => pick({ ...small, tests: small.tests.map(({ id }) => ({ id })) }, "5m")).toThrow("needs durations");
});

test.each(["1", "1%", "1s"])("edited tests are selected even past a budget of %s", (budget) => {
  const { ids, notes } = pick(small, budget, ["t/quiet.py", "t/never.py"]);
  expect([ids.sort(), notes]).toEqual([["never", "quiet"], expect.stringMatching(/exceeds? the budget/)]);
});

test("flaky tests can be left out, unless they are edited", () => {
  expect(pick(small, "1", ["x"], { excludeFlaky: true })).toEqual({
    ids: ["sometimes"],
    notes: expect.stringContaining("left out 1 flaky test: often"),
  });
  expect(pick(small, "1", ["t/often.py"], { excludeFlaky: true }).ids).toEqual(["often"]);
});

test("a confidence is claimed only with enough history", () => {
  const short = pick(small, "confidence=0.95");
  expect([short.ids.length, short.notes]).toEqual([
    4,
    expect.stringContaining("too little history to claim any confidence"),
  ]);
  const long = pick(synthetic(shapes["changes alone"]), "confidence=0.9");
  expect(long.ids.length).toBeLessThan(50);
  expect(long.notes).toContain("90% of failing runs");
});

const nowhere = { checkout: new Checkout(".", new Map()), candidates: [] };

test.each([
  ["scalatest", ["a.B", "a.C"], "TestFailed Some(a.B) a.B None\nTestFailed Some(a.C) a.C None"],
  ["maven", ["a.B", "!a,C"], "'-Dtest=a.B,*a*C' -Dsurefire.failIfNoSpecifiedTests=false"],
  ["gradle", ["a.B", "a.C$D"], "--tests a.B --tests 'a.C$D'"],
  ["go", ["x.io/m.TestA", "x.io/m.TestB", "x.io/m/p.TestA"], "-run '^TestA$|^TestB$' x.io/m x.io/m/p"],
  ["pytest", ["t/test_a.py", "--evil.py", "@list.py"], "t/test_a.py ./--evil.py ./@list.py"],
  ["vitest", ["t/a b.test.ts"], "'t/a b.test.ts'"],
  ["lines", ["a", "b\nc"], "a\nb\\u000ac"],
])("the format %s", (name, ids, expected) => {
  expect(
    runners[name].format(
      ids.map((id) => ({ id })),
      nowhere,
    ),
  ).toBe(expected);
});

test("a shell reads back any file name as itself", () => {
  const unit = fc.constantFrom(..."a '\"$`\\*;&|()<>!#~\né");
  const paths = [...new Set(fc.sample(fc.string({ unit, minLength: 1 }), { seed: 1, numRuns: 200 }))];
  const words = runners.pytest.format(
    paths.map((path) => ({ id: "x", path })),
    nowhere,
  );
  expect(execFileSync("sh", ["-c", `printf '%s\\0' ${words}`], { encoding: "utf8" }).split("\0")).toEqual([
    ...paths,
    "",
  ]);
});
