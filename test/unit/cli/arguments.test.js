import fc from "fast-check";
import { expect, test } from "vitest";
import { groupArguments, rerunOf } from "../../../src/cli/arguments.ts";
import { testGroups } from "../../../src/cli/flags/groups.ts";
import { appendList, labelSet, splitPairs, wholeNumber } from "../../../src/cli/flags/values.ts";
import { reportOptions } from "../../../src/config/reports.ts";
import { awkwardText, forAll } from "../../support/property.js";

const grouped = (line) => groupArguments(testGroups, line.split(" "));

test.for([
  ["t -n a u", [["t"], ["-n", "a"], ["u"]]],
  [
    "-na -n=b --namespace=c=d",
    [
      ["-n", "a"],
      ["-n", "b"],
      ["--namespace", "c=d"],
    ],
  ],
  ["--test --skip-delete", [["--test", "--skip-delete"]]],
  ["--test= t", [["--test", ""], ["t"]]],
  ["--skip-delete false", [["--skip-delete"], ["false"]]],
  ["--skip-delete=True --skip-delete=0", [["--skip-delete"], ["--no-skip-delete"]]],
  ["--skip-delete=maybe", [["--skip-delete=maybe"]]],
  ["-- -n a", [["--"], ["-n"], ["a"]]],
  ["--test", [["--test"]]],
])("%s is grouped", ([line, groups]) => {
  expect(grouped(line).map(({ words }) => words)).toEqual(groups);
});

test("a flag's value may be any text, in either spelling", () => {
  forAll(awkwardText, (value) => {
    for (const argv of [["--test", value], [`--test=${value}`]]) {
      expect(groupArguments(testGroups, argv).map(({ words }) => words)).toEqual([["--test", value]]);
    }
  });
});

test("lists add up, and quotes protect any text", () => {
  expect(appendList("b,c", appendList("a"))).toEqual(["a", "b", "c"]);
  expect(appendList("")).toEqual([]);
  forAll(fc.array(awkwardText), (items) => {
    expect(appendList(items.map((item) => `"${item.replaceAll('"', '""')}"`).join(","))).toEqual(items);
  });
});

test.for([
  [
    "a=1,b=2",
    [
      ["a", "1"],
      ["b", "2"],
    ],
  ],
  ["a=[1,2]", [["a", "[1,2]"]]],
  ["a=b=c", [["a", "b=c"]]],
  [
    '"a=1,2",b=',
    [
      ["a", "1,2"],
      ["b", ""],
    ],
  ],
  ["a", undefined],
  ["a=1,2,b=3", undefined],
])("the pairs of %s", ([text, pairs]) => {
  expect(splitPairs(text)).toEqual(pairs);
});

test("labels and numbers are checked", () => {
  expect(labelSet("os = linux,example.com/size=")).toEqual({ os: "linux", "example.com/size": "" });
  for (const text of ["os", "os=a b", "os!=a"]) expect(() => labelSet(text)).toThrow("must be labels");
  expect(wholeNumber("-1")).toBe(-1);
  for (const text of ["", "1.5", "30s"]) expect(() => wholeNumber(text)).toThrow("whole number");
});

test("a rerun keeps the flags, but not the results' places or secrets", () => {
  const given = grouped("t --timeout=5 --report xml --record r --test a --template-var size=s,password=hush");
  expect(rerunOf("test", given).options).toEqual(["--timeout", "5", "--template-var", "size=s,password=***"]);
});

test.for([
  [{ formats: "XML, tap,xml" }, { reportFormat: "json" }, ["xml", "tap"], 0],
  [{ formats: "" }, { reportFormat: "json" }, [], 0],
  [{}, { reportGranularity: "case" }, [], 1],
])("flags %j and fields %j give the reports %j", ([flags, fields, formats, warningCount]) => {
  const warnings = [];
  const options = reportOptions(flags, (message) => warnings.push(message), { fields, at: () => undefined });
  expect(options).toMatchObject({ formats, granularity: "step", name: "kuttl-report" });
  expect(warnings).toHaveLength(warningCount);
});

test.for([
  [{ formats: "junit" }, {}],
  [{}, { reportFormat: "junit" }],
])("a report that would not be written is refused: %j %j", ([flags, fields]) => {
  expect(() => reportOptions(flags, () => {}, { fields, at: () => undefined })).toThrow('no report format "junit"');
});
