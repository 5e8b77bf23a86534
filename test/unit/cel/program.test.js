import { describe, expect, test } from "vitest";
import { compileCel } from "../../../src/languages/cel/compile.ts";
import { UserError } from "../../../src/util/errors.ts";
import { outcome, source } from "./support.js";

describe("compiling", () => {
  test("an error has the file's place and the expression's", () => {
    const compile = () => compileCel("web.ready &&\r\n  wbe.done\r\n", ["web"], source);
    const message = 'CEL expression, line 2, column 3: unknown variable "wbe"; did you mean "web"?';
    expect(compile).toThrow(UserError);
    expect(compile).toThrow(expect.objectContaining({ message, source }));
  });

  test("a ref with a hyphen is explained", () => {
    expect(() => compileCel("my-app.ready", ["my-app"], source)).toThrow('CEL reads the "-" in "my-app" as a minus');
  });

  test.each(["\n", "\r\n"])("comments, and lines that end in %j", (end) => {
    const text = ["// both", "1 == 1 && // it's so", "\t'''a", "b''' == 'a\\nb' // last"].join(end);
    expect(outcome(text)).toBe(true);
  });

  test.each(["constructor", "__proto__", "list", "size", "trueish", "a.b", "n0", "group"])("a ref named %s", (name) => {
    expect(outcome(`${name}.n == 1`, { [name]: { n: 1 } })).toBe(true);
    expect(outcome(`${name}.n == 1`, { [name]: { n: 2 } })).toBe("is false");
  });
});

describe("evaluating", () => {
  test.each([
    [3, "gave 3, not a boolean"],
    [2.5, "gave 2.5, not a boolean"],
    ["true", "gave a string, not a boolean"],
    [null, "gave null, not a boolean"],
    [[true], "gave a list, not a boolean"],
    [{}, "gave a map, not a boolean"],
  ])("%j is not true", (x, reason) => {
    expect(outcome("x", { x })).toBe(reason);
  });

  test("a program keeps nothing from one evaluation to the next", () => {
    const program = compileCel("x.map(n, n) == [1]", ["x"], source);
    expect([[1], [2], [1]].map((x) => program.evaluate({ x }).holds)).toEqual([true, false, true]);
    expect(program.evaluate({})).toEqual({ holds: false, reason: "x has no value" });
    expect(new Error().stack).toContain("program.test.js");
  });

  test.each([
    "s",
    "bytes(s)",
    "[s]",
    "{s: 1}",
    "{'a': 1}[s]",
    "[1][s]",
    "s[s]",
    "s.a",
    "s + 1",
    "s || false",
    "s ? 1 : 2",
    "s.all(c, true)",
    "int(s)",
    "uint(s)",
    "double(s)",
    "bool(s)",
    "timestamp(s)",
    "duration(s)",
    "timestamp(0).getHours(s)",
    "'a'.matches(s)",
  ])("the reason for %s does not quote the data", (expression) => {
    const reason = outcome(expression, { s: "(hunter2" });
    expect(reason).toBeTypeOf("string");
    expect(reason).not.toMatch(/hunter/i);
  });
});

describe("what an expression reads", () => {
  const bindings = { a: { spec: { n: 1, items: [{ id: "p" }], labels: { "x/y": null, 0: "zero" } } }, b: { key: "n" } };
  const reads = (expression) =>
    compileCel(expression, ["a", "b"], source)
      .reads(bindings)
      .map(({ variable, path, value }) => [variable, ...path, value]);

  test("the longest constant paths, once each, in order", () => {
    expect(reads('a.spec.items[0].id == b.key || a.spec.labels["x/y"] == a["spec"].items[0].id')).toEqual([
      ["a", "spec", "items", 0, "id", "p"],
      ["b", "key", "n"],
      ["a", "spec", "labels", "x/y", null],
    ]);
  });

  test("absent fields have no value", () => {
    expect(reads("has(a.status.ready) || a.constructor || a.spec.labels[0]")).toEqual([
      ["a", "status", "ready", undefined],
      ["a", "constructor", undefined],
      ["a", "spec", "labels", 0, undefined],
    ]);
  });

  test("a path ends at a computed key or a macro", () => {
    expect(reads("a.spec.items[a.spec.n].id == 1")).toEqual([
      ["a", "spec", "items", [{ id: "p" }]],
      ["a", "spec", "n", 1],
    ]);
    expect(reads("a.spec.items.all(b, b.id == 1)")).toEqual([["a", "spec", "items", [{ id: "p" }]]]);
  });

  test("only the variables in use are listed", () => {
    expect(compileCel("c.x.all(a, a == b.y + b.z)", ["a", "b", "c"], source).variables).toEqual(["c", "b"]);
  });
});

describe("limits", () => {
  const upTo = (length) => Array.from({ length }, (_, i) => i);
  const nested = (open, inner, close, depth) => open.repeat(depth) + inner + close.repeat(depth);

  test("length", () => {
    expect(outcome("true".padEnd(100_000))).toBe(true);
    expect(() => outcome("true".padEnd(100_001))).toThrow("longer than 100,000 characters");
  });

  test("nesting", () => {
    expect(outcome(nested("(", "true", ")", 249))).toBe(true);
    expect(outcome(nested("dyn(", "true", ")", 249))).toBe(true);
    expect(outcome(`true${" && true".repeat(1000)}`)).toBe(true);
    for (const text of [nested("(", "true", ")", 250), `1${"+1".repeat(251)}`, `${"true?1:".repeat(10_000)}1`]) {
      expect(() => outcome(text)).toThrow("nested too deeply; the limit is 250 levels");
    }
  });

  test("a type that doubles", () => {
    expect(() => outcome(`[1]${".map(a, {a: a})".repeat(60)}`)).toThrow("type has more than 1000 parts");
  });

  test("deep data", () => {
    expect(outcome("x == x", { x: JSON.parse(nested("[", "", "]", 1000)) })).toBe(true);
    expect(outcome("x == x", { x: JSON.parse(nested("[", "", "]", 1001)) })).toMatch("nested more than 1000 deep");
  });

  test("long lists", () => {
    expect(outcome("x.map(n, n + 1).filter(n, n % 2 == 0)[9999] == 20000", { x: upTo(20_000) })).toBe(true);
  });

  test.each([
    "x.all(a, x.exists(b, a == b))",
    "x.all(a, x.exists(b, a == b)) || true",
    `size(["a"]${".map(a, a + a)".repeat(60)}[0]) > 0`,
    `size([[1]]${".map(a, a + a)".repeat(60)}[0]) > 0`,
    `[1]${".map(a, dyn([a, a]))".repeat(60)}.all(a, a == a)`,
  ])("steps %#", (expression) => {
    expect(outcome(expression, { x: upTo(5000) })).toBe("needs more than 1,000,000 steps to evaluate");
    expect(outcome("1 == 1")).toBe(true);
  });

  test("a pattern that would backtrack for ever", () => {
    expect(outcome('x.matches("^(a+)+$")', { x: `${"a".repeat(10_000)}b` })).toBe("is false");
  });
});
