import fc from "fast-check";
import { expect, test } from "vitest";
import { newNamespaceName } from "../../../src/engine/namespace-names.ts";
import { parseStepName, requireNoCheck } from "../../../src/formats/common/step-names.ts";
import { nameFilter } from "../../../src/suites/name-filter.ts";
import { exactly } from "../../../src/util/regexp.ts";
import { awkwardText, forAll } from "../../support/property.js";

test.for([
  ["00-install.yaml", { digits: "00", role: "apply", title: "install", isTemplate: false }],
  ["010-Assert-db.gotmpl.yaml", { digits: "010", role: "assert", title: "Assert-db", isTemplate: true }],
  ["1-error.yaml", { role: "apply" }],
  ["1-2-assert.yaml", { digits: "1", role: "apply" }],
  ["1-v1.2.yaml", { digits: "1", title: "v1.2" }],
  ["assert.yaml", { digits: undefined, role: "assert" }],
])("%s is read", ([name, parsed]) => {
  expect(parseStepName(name)).toMatchObject(parsed);
});

test("a check is one however its name is punctuated", () => {
  const gap = fc.constantFrom("-", "_", ".", " ", "--", " - ");
  const ending = fc.mixedCase(fc.constantFrom(".yaml", ".yml", ".json"));
  forAll(
    fc.nat(999),
    gap,
    fc.mixedCase(fc.constantFrom("assert", "errors")),
    gap,
    ending,
    (index, before, role, after, end) => {
      for (const rest of ["", `${after}db`, "2"]) {
        expect(parseStepName(`${index}${before}${role}${rest}${end}`)).toMatchObject({
          digits: String(index),
          role: role.toLowerCase(),
        });
      }
    },
  );
});

const applying = (name, value) => () =>
  requireNoCheck(`case/${name}`, [{ value: { kind: "Pod", ...value }, sourceOf: () => ({ file: name }) }]);

test.for([
  ["1-error.yaml", "1-errors.yaml"],
  ["1-asserts.yaml", "1-assert.yaml"],
  ["1-asert.yaml", "1-assert.yaml"],
  ["1-db_assert.gotmpl.yaml", "1-assert-db.gotmpl.yaml"],
  ["1-dbAssert.yaml", "1-assert-db.yaml"],
  ["1-verify-db.yaml", "1-assert-db.yaml", { status: { phase: "Running" } }],
  ["1-assert/pod.yaml", "assert-pod.yaml"],
])("%s is not applied, since it was meant as %s", ([name, meant, value]) => {
  expect(applying(name, value)).toThrow(`rename it ${meant},`);
});

test.for([
  ["1-trigger-error.yaml"],
  ["1-inject-errors.yaml"],
  ["1-assets.yaml"],
  ["1-insert.yaml"],
  ["1-verify.yaml"],
  ["1-db-assert.yaml", { kind: "TestStep" }],
])("%s is applied", ([name, value]) => {
  expect(applying(name, value)).not.toThrow();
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
