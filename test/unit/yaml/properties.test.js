import fc from "fast-check";
import { dump } from "js-yaml";
import { expect, test } from "vitest";
import { fromInteger } from "../../../src/data/json.ts";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { UserError } from "../../../src/util/errors.ts";
import { valuesOf } from "./support.js";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 400 });

const pieces = [..." \t\n\"'\\#:,-[]{}&*!|>?a1é", ": ", "\n  ", "\n---\n", "\n...\n", "<<", "yes", "__proto__"];
const text = (maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength, size: "max" });
const { map } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text(5), fc.integer(), fc.constantFrom(null, true, 0.5)),
    tie("list"),
    tie("map"),
  ),
  list: fc.array(tie("value"), { maxLength: 3 }),
  map: fc.dictionary(text(3), tie("value"), { maxKeys: 3, noNullPrototype: true }),
}));

test("block YAML comes back as the value that was written", () => {
  check(map, (value) => {
    expect(valuesOf(dump(value))).toEqual([value]);
  });
});

test("JSON means the same alone and, however it is indented, under a key", () => {
  check(map, fc.constantFrom("", " ", "    ", "\t"), (value, indent) => {
    const json = JSON.stringify(value, null, indent);
    expect(valuesOf(`${indent}${json}`)).toEqual([value]);
    const lines = `a:\n  - b: ${json}\n    c: ${json}#note\nlast: 1`.split("\n");
    const [document] = parseYaml(lines.join("\n"), "case.yaml");
    expect(document.value).toEqual({ a: [{ b: value, c: value }], last: 1 });
    expect(document.sourceOf(["last"]).line).toBe(lines.length);
  });
});

test("each key of a JSON document is found on its line", () => {
  check(map, fc.constantFrom(" ", "\t"), (value, indent) => {
    const json = `${indent}${JSON.stringify({ ...value, last: 1 }, null, indent)}`;
    const [document] = parseYaml(json, "case.yaml");
    for (const key of Object.keys(document.value)) {
      expect(json.split("\n")[document.sourceOf([key]).line - 1]).toContain(`${JSON.stringify(key)}:`);
    }
  });
});

test("64-bit integers are exact in each base", () => {
  const bases = fc.constantFrom([10, ""], [16, "0x"], [8, "0"], [8, "0o"], [2, "0b"]);
  check(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), bases, (integer, [base, prefix]) => {
    const written = integer.toString(base).replace(/^-?/, `$&${prefix}`);
    expect(valuesOf(`a: ${written}`)).toEqual([{ a: fromInteger(integer) }]);
  });
});

test("any text loads, or is refused at one of its lines and never by a limit", () => {
  check(fc.array(text(12), { minLength: 10 }), (texts) => {
    for (const input of texts.map((tail, i) => (i % 2 ? `a: ${tail}` : tail))) {
      try {
        valuesOf(input);
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
        expect(error.message).not.toContain("limit");
        expect(input.split("\n")[error.source.line - 1]).toBeDefined();
      }
    }
  });
});
