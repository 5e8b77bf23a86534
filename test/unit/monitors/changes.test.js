import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { writeBetween } from "../../../src/monitors/watching/changes.ts";
import { forAll, smallJson } from "../../support/property.js";

test("a write has changes exactly when the object differs", () => {
  forAll(smallJson, smallJson, (a, b) => {
    expect(writeBetween({ spec: a }, { spec: b }).changes.length === 0).toBe(isDeepStrictEqual(a, b));
    expect(writeBetween({ spec: a }, { spec: structuredClone(a) }).changes).toEqual([]);
  });
});

test("the server's bookkeeping is no change", () => {
  const metadata = (n) => ({ resourceVersion: `${n}`, generation: n, managedFields: [{ manager: "m", time: `${n}` }] });
  expect(writeBetween({ metadata: metadata(1) }, { metadata: metadata(2) })).toEqual({ changes: [], manager: "m" });
});

test("a field that is removed is laid to the manager whose entry moved", () => {
  const object = (labels, time) => ({
    metadata: {
      labels,
      managedFields: [
        { manager: "idle", time: "1" },
        { manager: "remover", time },
      ],
    },
  });
  expect(writeBetween(object({ a: "1" }, "1"), object(undefined, "2")).changes).toEqual([
    { path: "metadata.labels.a", before: '"1"', after: "(absent)", manager: "remover" },
  ]);
});
