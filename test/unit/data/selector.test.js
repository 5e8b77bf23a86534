import fc from "fast-check";
import { expect, test } from "vitest";
import { parseLabels, parseSelector } from "../../../src/data/selector.ts";
import { forAll } from "../../support/property.js";

test.each([
  ["tier=web", true],
  ["tier==db", false],
  ["os!=mac", true],
  ["tier,!os", true],
  ["!tier", false],
  ["tier in (db, web),size>2", true],
  ["tier notin (web)", false],
  ["size<3", false],
])("the selector %s gives %s", (text, holds) => expect(parseSelector(text)({ tier: "web", size: "3" })).toBe(holds));

test.each(["!a=b", "a in b", "a>b", "a,,b", "a,", "a=(b)", "a in (b"])("the selector %s is refused", (text) =>
  expect(() => parseSelector(text)).toThrow("not a label selector"),
);

test("a selector holds when each of its requirements does", () => {
  const requirements = fc.constantFrom(
    ["a=1", ({ a }) => a === "1"],
    ["a == 2", ({ a }) => a === "2"],
    ["b!=1", ({ b }) => b !== "1"],
    ["b", ({ b }) => b !== undefined],
    ["!a", ({ a }) => a === undefined],
    ["a in (1, 2)", ({ a }) => a === "1" || a === "2"],
    ["b notin(2,3)", ({ b }) => b !== "2" && b !== "3"],
  );
  const labelSets = fc.dictionary(fc.constantFrom("a", "b"), fc.constantFrom("1", "2", "3"));
  const agrees = (chosen, labels) =>
    parseSelector(chosen.map(([text]) => text).join(", "))(labels) === chosen.every(([, holds]) => holds(labels));
  forAll(fc.array(requirements, { maxLength: 3 }), labelSets, agrees);
});

test("only equalities are labels", () => {
  expect(parseLabels("app=db, role == primary,none=")).toEqual({ app: "db", role: "primary", none: "" });
  for (const text of ["", "app", "!app", "app!=db", "app in (db)", "n>1", "app=db,"])
    expect(parseLabels(text)).toBeUndefined();
});
