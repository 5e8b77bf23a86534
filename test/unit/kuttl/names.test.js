import fc from "fast-check";
import { expect, test } from "vitest";
import { newNamespaceName } from "../../../src/engine/namespace-names.ts";
import { checkNameMeant, parseFileName, stepNameMeant } from "../../../src/formats/kuttl/file-names.ts";
import { exactly, nameFilter } from "../../../src/formats/kuttl/name-filter.ts";
import { awkwardText, forAll } from "../../support/property.js";

test.for([
  ["00-install.yaml", { index: 0, role: "apply", title: "install", isTemplate: false }],
  ["010-Assert-db.gotmpl.yaml", { index: 10, role: "assert", title: "Assert-db", isTemplate: true }],
  ["2147483647-ERRORS", { index: 2147483647, role: "errors" }],
  ["1-error.yaml", { role: "apply" }],
  ["1-assert_db.yaml", { role: "apply" }],
  ["1-2-assert.yaml", { index: 1, role: "apply" }],
  ["assert.yaml", { index: undefined, role: "assert" }],
])("%s is read", ([name, parsed]) => {
  expect(parseFileName(name)).toMatchObject(parsed);
});

test.for([
  ["1-a.yml", "1-a.yaml"],
  ["1-a.json", "1-a.yaml"],
  ["1-a.YAML", "1-a.yaml"],
  ["1-v1.2.yaml", "1-v1-2.yaml"],
  ["1_a.yaml", "1-a.yaml"],
  ["1--a.yaml", "1-a.yaml"],
  ["1.yaml", "1-step.yaml"],
  ["1-a.gotmpl.yml", "1-a.gotmpl.yaml"],
  ["assert.yaml", "00-assert.yaml"],
  ["2147483648-a.yaml", "214748364-a.yaml"],
  ["values.yaml", undefined],
  ["1-a.yaml.bak", undefined],
  ["1-setup.sh", undefined],
])("%s is no step, and was meant as %s", ([name, meant]) => {
  expect(parseFileName(name)?.index).toBeUndefined();
  expect(stepNameMeant(name)).toBe(meant);
});

test.for([
  ["1-error.yaml", "1-errors.yaml"],
  ["1-asserts.yaml", "1-assert.yaml"],
  ["1-asert.yaml", "1-assert.yaml"],
  ["1-db_assert.gotmpl.yaml", "1-assert-db.gotmpl.yaml"],
  ["1-trigger-error.yaml", undefined],
  ["1-assets.yaml", undefined],
  ["1-insert.yaml", undefined],
])("%s is applied, and was meant as %s", ([name, meant]) => {
  expect(checkNameMeant(name)).toBe(meant);
});

test("a suggested name is a step's", () => {
  const middle = fc.string({ unit: fc.constantFrom("1", "-", "_", ".", " ", "a", "assert", ".gotmpl") });
  forAll(middle, fc.constantFrom(".yaml", ".yml", ".json"), (text, extension) => {
    const meant = stepNameMeant(`1${text}${extension}`);
    expect(parseFileName(meant)?.index, meant).toBeTypeOf("number");
  });
});

test.for([
  ["db", ["db", "db-backup"]],
  ["^db$", ["db"]],
  ["backup|web", ["db-backup", "web app"]],
  ["backup/", ["db-backup"]],
  ["(?i)WEB_app", ["web app"]],
])("--test %s chooses %j", async ([pattern, chosen]) => {
  expect(["db", "db-backup", "web app"].filter(await nameFilter(pattern))).toEqual(chosen);
});

test("the exact filter for a name chooses it and no longer one", async () => {
  const names = fc.sample(fc.string({ minLength: 1 }), { seed: 1, numRuns: 300 });
  for (const name of names)
    expect([name, `${name}x`, `x${name}`].filter(await nameFilter(exactly(name)))).toEqual([name]);
});

test("any case's name gives a valid namespace", () => {
  forAll(awkwardText, (name) => /^kuttl-[a-z0-9][a-z0-9-]{0,14}[a-z0-9]{6}$/.test(newNamespaceName("kuttl", name)));
});
