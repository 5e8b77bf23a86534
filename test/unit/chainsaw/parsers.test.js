import fc from "fast-check";
import { expect, test } from "vitest";
import { nameRule } from "../../../src/formats/chainsaw/name-patterns.ts";
import { expandEnv } from "../../../src/formats/chainsaw/operations/process.ts";
import { assign } from "../../../src/formats/chainsaw/values.ts";

const assigned = (text, flag = "--set") => {
  const values = {};
  assign(values, text, flag);
  return values;
};

test.each([
  ["a.b=1,a.c=True,d=null,e=01,f=", { a: { b: 1n, c: true }, d: null, e: "01", f: "" }],
  ["a={x,2},b=c=d", { a: ["x", 2n], b: "c=d" }],
  ["a[1].b=x", { a: [null, { b: "x" }] }],
  ["a\\.b=x\\,y", { "a.b": "x,y" }],
])("--set %s", (text, values) => expect(assigned(text)).toEqual(values));

test("any text survives --set-string once it is escaped", () => {
  const escaped = (text) => text.replace(/[\\.,=[{]/g, "\\$&");
  const property = fc.property(fc.string({ minLength: 1 }), fc.string(), (key, value) => {
    expect(Object.entries(assigned(`${escaped(key)}=${escaped(value)}`, "--set-string"))).toEqual([[key, value]]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("--set-string keeps text", () => expect(assigned("a=1", "--set-string")).toEqual({ a: "1" }));

test.each(["hunter2", "a=1,hunter2", "a[x]=hunter2", "a[99999]=hunter2"])(
  "--set refuses %s without quoting the value",
  (text) => {
    expect(() => assigned(text)).toThrow(/^--set (?!.*hunter2)/);
  },
);

test.each([
  ["web", undefined, []],
  ["chainsaw/web", undefined, ["web", "web two"]],
  ["/^web$|/db", undefined, ["web", "db"]],
  ["/(^web$|db)", undefined, ["web", "db"]],
  [undefined, "chainsaw/web_two", ["web", "db"]],
  [undefined, "web", ["web", "web two", "db"]],
  [undefined, "chain", []],
])("include %s and exclude %s", async (include, exclude, left) => {
  expect(["web", "web two", "db"].filter(await nameRule(include, exclude))).toEqual(left);
});

test("an unset variable stays in an argument", () =>
  expect(expandEnv("$A $$A $B $constructor $", { A: "a" })).toBe("a $A $B $constructor $"));
