import { afterEach, describe, expect, test, vi } from "vitest";
import { compileTemplate } from "../../../src/checks/tree/index.ts";
import { UserError } from "../../../src/util/errors.ts";
import { bind, search, sourceOf } from "../tree/support.js";
import { bindings, errors, object, values } from "./cases.js";

const bound = await bind(bindings);
afterEach(() => vi.unstubAllEnvs());

test.each(values)("%s", async (expression, value) => {
  expect(await search(expression, object, bound)).toEqual(value);
});

test.each(errors)("%s is an error", async (expression, message) => {
  await expect(search(expression, object, bound)).rejects.toThrow(message);
});

test.each([
  ["lenght(a)", 'column 1: unknown function "lenght"; did you mean "length"?'],
  ["`true` || toString(a)", 'unknown function "toString"'],
  ["split(a)", "split() takes 2 arguments, not 1"],
  ["zip(a)", "at least 2 arguments"],
  ["regex_match('(', a)", "invalid regular expression"],
  ["a == 1", "column 6: unexpected 1; a number goes in backticks"],
  ["a = 'b'", 'did you mean "=="?'],
  ["a and b", 'did you mean "&&"?'],
  ["a ? b : c", 'unexpected "?"'],
  ["a == `b`", "backticks hold JSON"],
  ["a == 'b", "never closed"],
  ["a[?b", "ends too soon"],
  [".*", 'unexpected "."'],
  [`${"(".repeat(300)}a${")".repeat(300)}`, "nested too deeply"],
  [`a${".a".repeat(300)}`, "nested too deeply"],
  [`'${"a".repeat(100_000)}'`, "longer than 100,000 characters"],
])("refusal %# names its cause and place", async (expression, message) => {
  const error = await compileTemplate(`(${expression})`, sourceOf, "jp").catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(message);
  expect(error.source).toEqual(sourceOf());
});

test("env reads the environment", async () => {
  vi.stubEnv("SEATRIAL_SAMPLE", "set");
  expect(await search("env('SEATRIAL_SAMPLE')")).toBe("set");
});

test("random gives varied text of its pattern", async () => {
  const texts = await search(`[${Array(20).fill("random('(ab|c)-[0-9a-f]{8}x?')").join(", ")}]`);
  for (const text of texts) expect(text).toMatch(/^(ab|c)-[0-9a-f]{8}x?$/);
  expect(new Set(texts).size).toBeGreaterThan(1);
  await expect(search("random('[α-ω]')")).rejects.toThrow("supports only");
});

describe("a limit is an error that no projection turns into null", () => {
  const doubled = `@${" | [@, @]".repeat(60)}`;
  test.each([
    [`(${doubled} | @ == @)[]`, "more than 20,000,000 steps"],
    ["pad_left('', `1e12`)[]", "longer than 32,000,000 characters"],
    [`('ab'${" | concat(@, @)".repeat(60)})[]`, "longer than 32,000,000 characters"],
  ])("case %#", async (expression, message) => {
    await expect(search(expression)).rejects.toThrow(message);
  });
});
