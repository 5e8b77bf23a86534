import fc from "fast-check";
import { expect, test } from "vitest";
import { globMatcher } from "../../../src/util/glob.ts";
import { matchesWildcards } from "../../../src/util/wildcards.ts";
import { forAll } from "../../support/property.js";

test("wildcards agree with the regular expression that they stand for", () => {
  const text = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
  forAll(text("a", "b", "*", "?"), text("a", "b"), (pattern, subject) => {
    const expression = new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", ".*")}$`);
    return matchesWildcards(pattern, subject) === expression.test(subject);
  });
});

test.for([
  ["*.yaml", [".a.yaml", "a.yaml", "b.yaml", "{a,b}.yaml", "(a|b).yaml", "!a.yaml"]],
  ["[ab].yaml", ["a.yaml", "b.yaml"]],
  ["{a,b}.*", ["{a,b}.yaml"]],
  ["(a|b).*", ["(a|b).yaml"]],
  ["!a.*", ["!a.yaml"]],
  ["", []],
])("the glob %j has only Go's syntax", ([pattern, matched]) => {
  const names = [".a.yaml", "a.yaml", "b.yaml", "{a,b}.yaml", "(a|b).yaml", "!a.yaml", "a.txt"];
  expect(names.filter(globMatcher(pattern))).toEqual(matched);
});

test("an unbalanced bracket is literal, or refused on request", () => {
  expect(globMatcher("a[")("a[")).toBe(true);
  expect(() => globMatcher("a[", { strictBrackets: true })).toThrow("]");
});
