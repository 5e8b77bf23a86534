import fc from "fast-check";
import { expect, test } from "vitest";
import { fromInteger } from "../../../src/data/json.ts";
import { UserError } from "../../../src/util/errors.ts";
import { truths } from "./cases.js";
import { outcome } from "./support.js";

const check = (...parts) => fc.assert(fc.property(...parts), { seed: 2026, numRuns: 300 });
const int64 = fc.oneof(fc.bigInt(-9n, 9n), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n));
const text = fc.string({ unit: "binary" });

test("integer arithmetic is exact, or an error", () => {
  const operators = { "+": (a, b) => a + b, "-": (a, b) => a - b, "*": (a, b) => a * b, "/": (a, b) => a / b };
  check(int64, int64, fc.constantFrom(...Object.keys(operators)), (a, b, symbol) => {
    fc.pre(b !== 0n);
    const exact = operators[symbol](a, b);
    const found = outcome(`string(a ${symbol} b) == "${exact}"`, { a: fromInteger(a), b: fromInteger(b) });
    expect(found).toBe(BigInt.asIntN(64, exact) === exact || "int overflow");
  });
});

test("an error is absorbed only by the value that decides the result", () => {
  check(fc.array(fc.constantFrom({ v: true }, { v: false }, {}), { minLength: 1 }), (x) => {
    const broken = x.some(({ v }) => v === undefined) && "no such key: v";
    const terms = x.map((_, i) => `x[${i}].v`);
    const all = x.some(({ v }) => v === false) ? "is false" : broken || true;
    const any = x.some(({ v }) => v === true) || broken || "is false";
    const one = broken || x.filter(({ v }) => v).length === 1 || "is false";
    const written = [
      terms.join(" && "),
      "x.all(i, i.v)",
      terms.join(" || "),
      "x.exists(i, i.v)",
      "x.exists_one(i, i.v)",
    ];
    expect(written.map((expression) => outcome(expression, { x }))).toEqual([all, all, any, any, one]);
  });
});

test("a JSON value equals its copy, and not a list that holds it", () => {
  check(fc.jsonValue(), (a) => {
    expect(outcome("a == b && a in [b] && a != [b]", { a, b: JSON.parse(JSON.stringify(a)) })).toBe(true);
  });
});

test("a map has its own keys and no others", () => {
  const key = fc.oneof(text, fc.constantFrom(...Object.getOwnPropertyNames(Object.prototype)));
  check(key, key, (present, asked) => {
    const bindings = { map: { [present]: null }, present, asked };
    expect(outcome("map[present] == null && asked in map", bindings)).toBe(asked === present || "is false");
  });
});

test("strings and bytes survive being written as literals", () => {
  check(text, (x) => {
    const literal = `"${x.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
    const expression = `${literal} == x && b${literal} == bytes(x) && size(x) == ${[...x].length}`;
    expect(outcome(expression, { x })).toBe(true);
  });
});

test("doubles, timestamps and durations survive string()", () => {
  check(fc.double({ noNaN: true, noDefaultInfinity: true }), (value) => {
    const literal = value.toExponential();
    expect(outcome(`double(string(${literal})) == ${literal}`)).toBe(true);
  });
  check(fc.date({ min: new Date("0001-01-01Z"), max: new Date("9999-12-31Z"), noInvalidDate: true }), (date) => {
    const x = date.toISOString().replace(/\.?0*Z/, "Z");
    expect(outcome(`string(timestamp(x)) == x && int(timestamp(x)) == ${Math.floor(date / 1000)}`, { x })).toBe(true);
  });
  check(fc.integer(), (n) => {
    expect(outcome(`int(duration(string(duration("${n}ms")))) / 1000 - ${n} * 1000 in [-1, 0, 1]`)).toBe(true);
  });
});

test("a damaged expression gives a verdict, or an error with its place", () => {
  const pieces = fc.constantFrom("", ..."()[]{}.,:?!-'\"\\`\n/é1u", " in ", "'''");
  check(fc.constantFrom(...Object.values(truths).flat()), fc.nat(), fc.nat(3), pieces, (good, n, cut, piece) => {
    const at = n % good.length;
    let found;
    try {
      found = String(outcome(good.slice(0, at) + piece + good.slice(at + cut), { x: {} }));
    } catch (error) {
      expect(error).toBeInstanceOf(UserError);
      expect(error.message).toMatch(/^CEL expression, (line \d+, )?column \d+: /);
      return;
    }
    expect(found).not.toMatch(/undefined|Cannot read|unbound|unresolved/);
  });
});
