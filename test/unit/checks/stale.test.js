import { expect, test } from "vitest";
import { expressionsHold } from "../../../src/checks/expressions.ts";
import { noneMatch, someMatch } from "../../../src/checks/match.ts";
import { schemaFaults } from "../../../src/checks/schema.ts";
import { Bindings, compileExpectation, treeCheck } from "../../../src/checks/tree/index.ts";
import { compileCel } from "../../../src/languages/cel/compile.ts";
import { forAll, smallJson } from "../../support/property.js";

const source = { file: "a.yaml", line: 1 };
const kind = { apiVersion: "example.com/v1", kind: "Db" };
const written = (fields) => ({ value: { ...kind, metadata: { name: "a" }, ...fields }, sourceOf: () => source });
const ready = (observedGeneration) => ({ type: "Ready", status: "True", observedGeneration });
const live = (status, metadata) => ({
  ...kind,
  metadata: { name: "a", generation: 2, ...metadata },
  spec: { size: 1 },
  status: { phase: "Up", ...status },
});
const viewOf = (object, hasStatus = true) => [{ objects: [object], hasStatus }];
const up = { status: { phase: "Up" } };
const isReady = { status: { conditions: [{ type: "Ready", status: "True" }] } };

test.for([
  ["a current status", up, live({ observedGeneration: 2 }), "holds"],
  ["an old status", up, live({ observedGeneration: 1 }), "stale"],
  ["an old status that is named", { status: { observedGeneration: 1 } }, live({ observedGeneration: 1 }), "holds"],
  ["an old status that is not asserted", { spec: { size: 1 } }, live({ observedGeneration: 1 }), "holds"],
  ["an old condition", isReady, live({ conditions: [ready(1)] }), "stale"],
  ["a current condition", isReady, live({ conditions: [ready(2)] }), "holds"],
  ["an old condition that is not asserted", up, live({ conditions: [ready(1)] }), "holds"],
  ["a field that is never set", up, live({ observedGeneration: 0 }), "holds"],
  [
    "a generation raised by a deletion",
    up,
    live({ observedGeneration: 1 }, { deletionTimestamp: "2026-01-01T00:00:00Z" }),
    "holds",
  ],
])("%s, as an object and as a tree", async ([, fields, object, verdict]) => {
  const { value, sourceOf } = written(fields);
  const { constant } = await compileExpectation(value, sourceOf, "jp");
  for (const check of [
    someMatch(written(fields)),
    treeCheck(constant, { wanted: "some", bindings: Bindings.empty, source }),
  ]) {
    expect(check.judge(viewOf(object))).toBe(verdict);
    if (verdict === "stale")
      expect(check.explain(viewOf(object))[0].message).toMatch(
        /is stale: .* observedGeneration 1, and the object is at generation 2/,
      );
  }
});

test("without a status subresource, the generation says nothing", () => {
  expect(someMatch(written(up)).judge(viewOf(live({ observedGeneration: 1 }), false))).toBe("holds");
});

test("a stale status neither satisfies an errors file nor fails it for good", () => {
  const check = (phase) => noneMatch(written({ status: { phase } }), { failsAtOnce: true });
  for (const phase of ["Up", "Down"]) expect(check(phase).judge(viewOf(live({ observedGeneration: 1 })))).toBe("stale");
  expect(["Up", "Down"].map((phase) => check(phase).judge(viewOf(live({ observedGeneration: 2 }))))).toEqual([
    "failed",
    "holds",
  ]);
});

test("a forbidden condition is found among others", () => {
  const object = live({ conditions: [{ type: "Synced", status: "True" }, ready(2)] });
  expect(noneMatch(written(isReady)).judge(viewOf(object))).toBe("pending");
});

test.for([
  ["db.status.phase == 'Up'", "stale"],
  ["db.status.phase == 'Up' && db.status.observedGeneration == 1", "holds"],
  ["db.spec.size == 1", "holds"],
])("CEL %s on an old status", ([text, verdict]) => {
  const check = expressionsHold(
    [{ name: "db", query: { ...kind, name: "a" }, source }],
    [{ text, source, program: compileCel(text, ["db"], source) }],
    [],
  );
  expect(check.judge(viewOf(live({ observedGeneration: 1 })))).toBe(verdict);
});

test("no value is at fault against the schema that describes it, and any added field is", () => {
  const schemaOf = (value) => {
    if (value === null) return { type: "string", nullable: true };
    if (Array.isArray(value)) return { type: "array" };
    if (typeof value !== "object") return { type: typeof value === "bigint" ? "integer" : typeof value };
    return {
      type: "object",
      properties: Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, schemaOf(inner)])),
    };
  };
  forAll(smallJson, (value) => {
    const schema = { root: schemaOf({ spec: { value } }) };
    expect(schemaFaults({ ...kind, spec: { value } }, schema)).toEqual([]);
    expect(schemaFaults({ ...kind, spec: { value, valeu: 1 } }, schema).map(({ path }) => path)).toEqual([
      ["spec", "valeu"],
    ]);
  });
});
