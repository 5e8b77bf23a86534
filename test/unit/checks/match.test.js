import fc from "fast-check";
import { expect, test } from "vitest";
import { noneMatch, someMatch } from "../../../src/checks/match.ts";
import { forAll, smallJson } from "../../support/property.js";

const thing = (fields, kind = "Thing") => ({ apiVersion: "v1", kind, metadata: { name: "a" }, ...fields });
const manifest = (value) => ({ value, sourceOf: () => ({ file: "assert.yaml", line: 1 }) });
const differences = (expected, actual) => someMatch(manifest(expected)).explain([{ objects: [actual] }])[0].differences;

test("an errors document holds exactly when the same assert does not", () => {
  forAll(smallJson, fc.array(smallJson, { maxLength: 4 }), (spec, specs) => {
    const views = [{ objects: specs.map((one) => thing({ spec: one })) }];
    const verdicts = [someMatch, noneMatch].map((check) => check(manifest(thing({ spec }))).judge(views));
    expect(verdicts.sort()).toEqual(["holds", "pending"]);
  });
});

const long = "x".repeat(300);

test.for([
  [{ readyReplica: 1 }, { readyReplicas: 1 }, 'the object has "readyReplicas" there'],
  [{ replicas: 0 }, {}, "leaves out most empty values"],
  [{ port: "80" }, { port: 80 }, "check the quotes"],
  [{ list: [{ a: 1 }] }, { list: [{ a: 2 }, { a: 1 }] }, "each expected item is there"],
  [{ text: `${long}\nb\nc` }, { text: `${long}\nB\nc` }, "line 2 of the text"],
  [{ text: `${long}b` }, { text: `${long}B` }, "at character 301"],
])("hint %#", ([expected, actual, hint]) => {
  expect(differences(thing({ spec: expected }), thing({ spec: actual }))).toMatchObject([
    { hint: expect.stringContaining(hint) },
  ]);
});

test("a plain difference gets no hint", () => {
  const [difference] = differences(thing({ spec: { a: 1 } }), thing({ spec: { a: 2 } }));
  expect(difference).toEqual({ path: ["spec", "a"], line: 1, expected: "1", actual: "2" });
});

test.for([
  [{ data: { pin: "MTIz" } }, { data: { pin: "NDU2" } }],
  [{ data: "MTIz" }, { data: { pin: "NDU2" } }],
  [{ stringData: { pin: "MTIz" } }, { data: { pin: "NDU2" } }],
])("a Secret's values are hidden, however short: %j", ([expected, actual]) => {
  expect(JSON.stringify(differences(thing(expected, "Secret"), thing(actual, "Secret")))).not.toMatch(/MTIz|NDU2/);
  expect(JSON.stringify(differences(thing(expected), thing(actual)))).toMatch("MTIz");
});
