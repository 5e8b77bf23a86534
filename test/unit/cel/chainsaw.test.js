import { expect, test } from "vitest";
import { compileTemplate } from "../../../src/checks/tree/index.ts";
import { UserError } from "../../../src/util/errors.ts";
import { bind, search, sourceOf } from "../tree/support.js";
import { bindings, errors, object, values } from "./chainsaw-cases.js";
import { outcome } from "./support.js";

const bound = await bind(bindings);

test.each(values)("%s", async (expression, value) => {
  expect(await search(expression, object, bound, "cel")).toEqual(value);
});

test.each(errors)("%s is an error", async (expression, message) => {
  await expect(search(expression, object, bound, "cel")).rejects.toThrow(message);
});

test.each([
  ['object.group("apps").check("get").allowed()', "does not support allowed(), of Kubernetes' authorization library"],
  ["math.abs(1)", "math.abs() is a CEL extension that Chainsaw suites cannot use"],
  ["objetc.a", 'did you mean "object"?'],
  ['[1, "a"]', "a literal cannot mix int and string"],
  ["[?1]", "needs an optional"],
  ["object.?size()", 'unexpected "?"'],
  [".?object", 'unexpected "?"'],
  ["has(object.?a)", "has() takes a field"],
  ['quantity("1") > 1', "does not apply to Quantity and int"],
  ['"%s".format([1, 2])', "1 clause and 2 values"],
  ['true || "a".find("(") == ""', "invalid regular expression"],
])("%s does not compile", async (expression, message) => {
  const error = await compileTemplate(`(${expression})`, sourceOf, "cel").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(message);
  expect(error.source).toEqual(sourceOf());
});

test("a result with no form in JSON is an error", async () => {
  await expect(search('duration("1s")', null, bound, "cel")).rejects.toThrow("a duration, which has no form in JSON");
});

test("kuttl's environment gains none of this", () => {
  expect(outcome('size([1, "a"]) == 2')).toBe(true);
  expect(() => outcome('"a".lowerAscii() == "a"')).toThrow("kuttl suites cannot use");
  expect(() => outcome("a.?b.hasValue()", { a: {} })).toThrow("kuttl suites cannot use");
});
