import fc from "fast-check";
import { expect, test } from "vitest";
import { Failure } from "../../../src/data/problem.ts";
import { UserError } from "../../../src/util/errors.ts";
import { search } from "../tree/support.js";
import { object, values } from "./cases.js";

const holds = (...parts) => fc.assert(fc.asyncProperty(...parts), { seed: 8, numRuns: 200 });
const text = fc.string({ unit: "binary" });

test("JSON survives json_parse and to_string", () =>
  holds(fc.json({ stringUnit: "binary" }), async (json) => {
    expect(JSON.parse(await search("to_string([json_parse(@)])", json))).toEqual([JSON.parse(json)]);
  }));

test("any bytes survive base64, and split undoes join", () =>
  holds(fc.uint8Array(), text, text, async (bytes, whole, separator) => {
    const encoded = Buffer.from(bytes).toString("base64");
    expect(await search("base64_encode(base64_decode(@))", encoded)).toBe(encoded);
    expect(await search("join(separator, split(whole, separator))", { whole, separator })).toBe(whole);
  }));

test("a slice picks what Array's does", () =>
  holds(
    fc.array(fc.nat()),
    fc.integer({ min: -15, max: 15 }),
    fc.integer({ min: -15, max: 15 }),
    async (list, a, b) => {
      expect(await search(`[${a}:${b}]`, list)).toEqual(list.slice(a, b));
      expect(await search("[::-1]", list)).toEqual(list.toReversed());
    },
  ));

test("a wildcard matches what its regular expression does", () =>
  holds(fc.stringMatching(/^[ab*?]{0,6}$/), fc.stringMatching(/^[ab]{0,6}$/), async (pattern, name) => {
    const regex = new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", ".*")}$`);
    expect(await search("wildcard(pattern, name)", { pattern, name })).toBe(regex.test(name));
  }));

test("subtracting a quantity undoes adding it", () => {
  const quantity = fc.stringMatching(/^[1-9]\d{0,3}(\.\d)?(m|k|M|Ki|Gi|e3)?$/);
  return holds(quantity, quantity, async (a, b) => {
    expect(await search("subtract(subtract(add(a, b), b), a)", { a, b })).toBe("0");
  });
});

test("a damaged expression gives a value, or an error with its place", () =>
  holds(
    fc.constantFrom(...values),
    fc.nat(),
    fc.nat(3),
    fc.stringMatching(/^[ -~]?$/),
    async ([whole], at, cut, put) => {
      const start = at % whole.length;
      const error = await search(whole.slice(0, start) + put + whole.slice(start + cut), object).then(
        () => new UserError("none", { line: 7 }),
        (thrown) => thrown,
      );
      expect((error instanceof Failure ? error.problems[0] : error).source?.line, error.stack).toBe(7);
    },
  ));
