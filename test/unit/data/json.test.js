import fc from "fast-check";
import { expect, test } from "vitest";
import { formatPath, fromInteger, getKey, parseJson, setKey, stringifyJson } from "../../../src/data/json.ts";
import { awkwardText, forAll, smallJson } from "../../support/property.js";

test.for([
  ["9007199254740991", 9007199254740991],
  ["9007199254740993", 9007199254740993n],
  ["[-9223372036854775808]", [-(2n ** 63n)]],
  ["9223372036854775808", 2 ** 63],
  ["0.1234567890123456", 0.1234567890123456],
  ['{"a":"x:9007199254740993,\\"", "b": 9007199254740993}', { a: 'x:9007199254740993,"', b: 9007199254740993n }],
])("%s is read exactly", ([text, value]) => {
  expect(parseJson(text)).toEqual(value);
});

test.for(["[09007199254740993]", "[9007199254740993"])("%s is refused", (text) => {
  expect(() => parseJson(text)).toThrow(SyntaxError);
});

test("any 64-bit integer survives, beside any other value", () => {
  forAll(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), awkwardText, smallJson, (integer, text, other) => {
    const written = stringifyJson([text, fromInteger(integer), other]);
    expect(written).toContain(`,${integer},`);
    expect(parseJson(written).slice(0, 2)).toEqual([text, fromInteger(integer)]);
    expect(stringifyJson(parseJson(written))).toBe(written);
  });
});

test("no key is special", () => {
  const map = {};
  expect(getKey(map, "__proto__")).toBeUndefined();
  setKey(map, "__proto__", { a: 1 });
  expect(stringifyJson(map)).toBe('{"__proto__":{"a":1}}');
});

test("paths read as people write them", () => {
  expect(formatPath(["spec", "ports", 0, "labels", "app.kubernetes.io/name"])).toBe(
    'spec.ports[0].labels["app.kubernetes.io/name"]',
  );
});
