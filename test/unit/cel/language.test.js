import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { parseJson } from "../../../src/data/json.ts";
import { errors, objectText, refusals, truths } from "./cases.js";
import { outcome } from "./support.js";

const x = parseJson(objectText);

// No result may depend on the machine's zone. This one skips 02:30 on 10 March 2024.
beforeAll(() => vi.stubEnv("TZ", "America/New_York"));
afterAll(() => vi.unstubAllEnvs());

describe.each(Object.entries(truths))("%s", (_topic, expressions) => {
  test.each(expressions)("%s", (expression) => {
    expect(outcome(expression, { x })).toBe(true);
    expect(outcome(`!(${expression})`, { x })).toBe("is false");
  });
});

test.each(errors)("fails: %s", (expression, reason) => {
  expect(outcome(expression, { x })).toBe(reason);
  expect(outcome(`!(${expression})`, { x })).toBe(reason);
});

test.each(refusals)("does not compile: %s", (expression, message) => {
  expect(() => outcome(expression, { x })).toThrow(message);
});

describe("forms that cel-go takes and we refuse by name", () => {
  test.each([
    ["size({1.5: 1}) == 1", "a map's key cannot be a double"],
    ["size({1: 1, 1u: 2}) == 2", "a map cannot have one number as both an int and a uint key"],
    ['double("0x1p-2") == 0.25', "double() cannot convert hexadecimal"],
    ['"aa".matches("(?P<n>a)(?P<n>a)")', "invalid regular expression: duplicate capture group name"],
  ])("%s", (expression, reason) => {
    expect(outcome(expression)).toBe(reason);
  });

  test("protobuf messages", () => {
    expect(() => outcome("google.protobuf.BoolValue{value: true}")).toThrow("protobuf messages cannot be built here");
  });
});
