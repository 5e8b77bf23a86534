import fc from "fast-check";
import { expect, test } from "vitest";
import { expand, namesNamespace, splitWords } from "../../../src/formats/common/command-line.ts";
import { shellJoin } from "../../../src/util/shell.ts";
import { awkwardText, forAll } from "../../support/property.js";

test.for([
  ["$A-${A}x $Ax", "a-ax "],
  ["'$A'", "'a'"],
  ["$$A $", "$A $"],
  ["$1st $* $(date)", "st  $(date)"],
  ["${UNSET:-default}", ""],
  ["${} ${A", " A"],
  ["$NESTED", "$A"],
  ["$constructor", ""],
])("%j expands to %j", ([text, expanded]) => {
  expect(expand(text, { A: "a", NESTED: "$A" })).toBe(expanded);
});

test("doubling each dollar sign protects any text", () => {
  forAll(awkwardText, (text) => expand(text.split("$").join("$$"), { a: "no" }) === text);
});

test.for([
  [" a \t b\r\nc ", ["a", "b", "c"]],
  [`a"b c"'d e' ''`, ["ab cd e", ""]],
  [String.raw`a\ b "\n\"" '\n'`, ["a b", 'n"', "\\n"]],
  ["a#b #c d\ne", ["a#b", "e"]],
  ["a|b; *", ["a|b;", "*"]],
])("%j splits into %j", ([line, words]) => {
  expect(splitWords(line)).toEqual(words);
});

test.for(["'a", '"a', "a\\"])("%j cannot be split", (line) => {
  expect(() => splitWords(line)).toThrow(/never closed|ends with a backslash/);
});

test("quoted words split back into themselves", () => {
  forAll(fc.array(awkwardText), (words) => {
    expect(splitWords(shellJoin(words))).toEqual(words);
  });
});

test.for(["-n a", "-na", "-n=a", "--namespace a", "--namespace=a", "exec -itn a"])("%j names a namespace", (text) => {
  expect(namesNamespace(["kubectl", ...text.split(" ")])).toBe(true);
});

test.for(["get pods", "-- -n a", "--namespace=", "--name a", "--no-headers", "-oname", "-A"])(
  "%j names none",
  (text) => {
    expect(namesNamespace(["kubectl", ...text.split(" ")])).toBe(false);
  },
);
