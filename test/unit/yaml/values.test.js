import { describe, expect, test } from "vitest";
import { parseYamlValue } from "../../../src/languages/yaml/read.ts";
import { refusal, valuesOf } from "./support.js";

describe("scalars", () => {
  test.each([
    ...["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"].map((word) => [word, true]),
    ...["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"].map((word) => [word, false]),
    ...["", "~", "null", "Null", "NULL"].map((word) => [word, null]),
    ...[
      "yEs",
      "nULL",
      "1:30",
      "2024-01-02",
      "2024-01-02T03:04:05Z",
      "1.2.3",
      "1e400",
      "0x",
      "_1",
      "._5",
      "=",
      "<<",
    ].map((text) => [text, text]),
    ["'yes'", "yes"],
    ['"0440"', "0440"],
    ["0440", 288],
    ["-0o17", -15],
    ["0X1f", 31],
    ["0b11", 3],
    ["0b-1", -1],
    ["1_000", 1000],
    ["089", 89],
    ["1e3", 1000],
    ["-0.0", 0],
    [".5", 0.5],
    ["9007199254740991", 9007199254740991],
    ["9007199254740993", 9007199254740993n],
    ["-9223372036854775808", -9223372036854775808n],
    ["9223372036854775808", 2 ** 63],
    ["1e18", 10n ** 18n],
    ["0x10000000000000000", "0x10000000000000000"],
    ["!!str 12", "12"],
    ['!!int "12"', 12],
    ["!!float 1", 1],
    ["!!bool on", true],
    ["!<tag:yaml.org,2002:int> '7'", 7],
    ["!!timestamp 2024-01-02", "2024-01-02"],
    ["!!binary aGk=", "hi"],
    ["!custom 12", "12"],
    ["|\n  text", "text\n"],
  ])("%j means %o", (text, value) => {
    expect(valuesOf(`a: ${text}`)).toEqual([{ a: value }]);
  });
});

describe("keys", () => {
  test.each([
    ["on", "true"],
    ["N", "false"],
    ["0440", "288"],
    ["1.10", "1.1"],
    ["1e7", "1e+07"],
    ["0.123456789", "0.12345679"],
    [".inf", ".inf"],
    ["9007199254740993", "9007199254740993"],
    ['"<<"', "<<"],
    ["__proto__", "__proto__"],
    ["constructor", "constructor"],
  ])("%s is named %s", (key, name) => {
    expect(Object.entries(valuesOf(`${key}: {x: 1}`)[0])).toEqual([[name, { x: 1 }]]);
  });

  test.each(["a: 1\nb: 2\na: 3", '{"a": 1,\n"b": 2,\n"a": 3}'])(
    "a duplicate in %j that drops a value is refused",
    (text) => {
      expect(refusal(() => valuesOf(text))).toMatchObject({
        line: 3,
        message: 'the key "a" is also on line 1; keep one of the two',
      });
      expect(valuesOf(text, { lenient: true })).toEqual([{ a: 3, b: 2 }]);
    },
  );

  test.each([
    ["a: 1\na: 1", 1],
    ["a:\na: [2]", [2]],
    ["a: {b: 1}\na: {b: 1, c: 2}", { b: 1, c: 2 }],
  ])("a duplicate in %j loses nothing", (text, a) => {
    expect(valuesOf(text)).toEqual([{ a }]);
  });
});

describe("aliases and merges", () => {
  const anchors = "p: &p {a: 1, b: 1}\nq: &q {b: 2, c: 2}\n";

  test.each([
    ["{<<: *p, a: 9}", { a: 9, b: 1 }],
    ["{a: 9, <<: *p}", { a: 1, b: 1 }],
    ["{<<: [*p, *q]}", { a: 1, b: 1, c: 2 }],
    ["{<<: *p, <<: *q}", { a: 1, b: 2, c: 2 }],
    ["{<<: {<<: *q, d: 3}}", { b: 2, c: 2, d: 3 }],
  ])("%s gives %j", (text, merged) => {
    const values = valuesOf(`${anchors}m: ${text}`);
    expect(values[0].m).toEqual(merged);
  });

  test("an alias is a copy", () => {
    const [value] = valuesOf("a: &a {list: [1]}\nb: *a");
    value.a.list.push(2);
    expect(value.b).toEqual({ list: [1] });
  });

  test("an alias takes the latest anchor of its name, and can be a key", () => {
    expect(valuesOf("- &x 1\n- &x yes\n- *x : *x")).toEqual([[1, true, { true: true }]]);
  });

  test("__proto__ stays a key through an alias and a merge", () => {
    const [{ b }] = valuesOf("a: &a {__proto__: {x: 1}}\nb: {<<: *a}");
    expect(Object.entries(b)).toEqual([["__proto__", { x: 1 }]]);
  });
});

describe("JSON documents", () => {
  test("numbers have the same forms as in YAML", () => {
    expect(valuesOf('{"a": 9007199254740993, "b": 1e18}\n---\n{"c": -0}')).toEqual([
      { a: 9007199254740993n, b: 10n ** 18n },
      { c: 0 },
    ]);
  });

  test("a map in braces that is not JSON is YAML", () => {
    expect(valuesOf('{"a": yes, b: 0440,} # note')).toEqual([{ a: true, b: 288 }]);
  });
});

describe("template variables", () => {
  test.each([
    ["yes", "yes"],
    ["True", true],
    ["", null],
    ["0440", 288],
    ["9007199254740993", 9007199254740992],
    ["[a, {b: off}]", ["a", { b: "off" }]],
    ["2024-1-2", "2024-01-02T00:00:00Z"],
    ["2024-01-02 03:04:05", "2024-01-02T03:04:05Z"],
    ["2024-01-02T03:04:05.120+02:00", "2024-01-02T03:04:05.12+02:00"],
    ["2024-01-02T03:04:05", "2024-01-02T03:04:05"],
    ["2024-02-30", "2024-02-30"],
    ["{a: 1, <<: {a: 2, b: 3}}", { a: 1, b: 3 }],
  ])("%j means %j", (text, value) => {
    expect(parseYamlValue(text)).toEqual(value);
  });

  test.each([
    ["{a: 1, a: 2}", /twice/],
    ["[a", /never closed/],
    ["a\n---\nb", /one document/],
  ])("%j is refused", (text, message) => {
    expect(refusal(() => parseYamlValue(text)).message).toMatch(message);
  });
});
