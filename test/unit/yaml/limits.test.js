import { expect, test } from "vitest";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { refusal, repeat, valuesOf } from "./support.js";

const messageFor = (text) => refusal(() => valuesOf(text)).message;

test.each([
  ["brackets", (depth) => `${"[".repeat(depth)}1${"]".repeat(depth)}`],
  ["dashes", (depth) => `${"- ".repeat(depth)}1`],
  ["JSON", (depth) => `${'{"a":'.repeat(depth)}1${"}".repeat(depth)}`],
  ["aliases", (depth) => `- &a [1]\n${repeat(depth - 2, (i) => `- &a${i} [*a${i === 0 ? "" : i - 1}]\n`)}`],
])("%s nest 200 deep and no deeper", (_name, nest) => {
  expect(valuesOf(nest(200))).toHaveLength(1);
  expect(messageFor(nest(201))).toMatch(/limit of 200/);
  expect(messageFor(nest(20_000))).toMatch(/limit of 200/);
});

test("aliases that multiply are refused", () => {
  const tenfold = (levels) => `- &a0 x\n${repeat(levels, (i) => `- &a${i + 1} [${`*a${i},`.repeat(10)}]\n`)}`;
  expect(valuesOf(tenfold(5))[0][5].flat(5)).toHaveLength(100_000);
  expect(messageFor(tenfold(30))).toMatch(/aliases expand/);
  expect(messageFor(`${tenfold(5)}---\n`.repeat(10))).toMatch(/aliases expand/);
});

test("aliases to long text are refused", () => {
  expect(messageFor(`- &a ${"x".repeat(100_000)}\n${"- *a\n".repeat(1000)}`)).toMatch(/aliases expand/);
});

test("a long under-indented list is one repair, but repairs have a limit", () => {
  expect(valuesOf(`a: [\n${"1,\n".repeat(20_000)}]\nb: 1`)[0].a).toHaveLength(20_000);
  expect(messageFor(`${repeat(100, (i) => `k${i}: [\n]\n`)}# ${"x".repeat(1_000_000)}`)).toMatch(/over the limit/);
});

test("too long a document, and too many, are refused", () => {
  expect(messageFor(`a: ${"x".repeat(8_000_000)}`)).toMatch(/8 million characters/);
  expect(messageFor('---\n{"a":1}\n'.repeat(50_001))).toMatch(/50,000 documents/);
});

test("thousands of under-indented quoted descriptions load, and text that only looks like one is untouched", () => {
  const entries = Array.from({ length: 5000 }, (_, i) => `k${i}:\n  description: 'it''s\n  folded'\n`).join("");
  const [{ value }] = parseYaml(`${entries}text: |\n  note: 'open\n  still'\n`, "f");
  expect(value.k4999).toEqual({ description: "it's folded" });
  expect(value.text).toBe("note: 'open\nstill'\n");
  const [{ value: odd }] = parseYaml("a: 'x\ny'\ntext: | # comment\n  note: 'open\n  still'\n", "f");
  expect(odd).toEqual({ a: "x y", text: "note: 'open\nstill'\n" });
});

test("values in JSON documents count too", () => {
  const document = `---\n{"a": [${"1,".repeat(1_500_000)}1]}\n`;
  expect(refusal(() => valuesOf(document.repeat(3)))).toMatchObject({
    line: 5,
    message: expect.stringContaining("4 million values"),
  });
});
