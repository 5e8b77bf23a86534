// Which of the objects that a step applies must become ready: all whose status the step does not speak of.
import { becomesReady } from "../../checks/readiness/readiness.ts";
import { groupOf, isBuiltIn, labelsOf, type Query, queryFor } from "../../data/objects.ts";
import type { ObjectCheck } from "../../plan/checks.ts";
import type { Settings } from "./settings.ts";
import type { StepContents } from "./step-contents.ts";

export function toReadinessChecks(contents: StepContents, { fields, unit }: Settings): ObjectCheck[] {
  const asked = contents.testStep?.fields.waitForReady;
  if (!(asked ?? fields.strict)) return [];
  const statusAsserts = withAssertedStatus(contents);
  return contents.apply.flatMap(({ value, sourceOf }) => {
    const query = queryFor(value);
    // A bare control plane has nothing that would make these ready.
    if (unit && !asked && isBuiltIn(query.apiVersion)) return [];
    const labels = labelsOf(value) ?? {};
    return statusAsserts.some((other) => covers(other, query, labels)) ? [] : becomesReady(query, sourceOf([]));
  });
}

function withAssertedStatus({ assert, testAsserts }: StepContents): Query[] {
  const byObjects = assert.filter(({ value }) => "status" in value).map(({ value }) => queryFor(value));
  const byCel = testAsserts.flatMap(({ fields: { resourceRefs = [], assertAll = [], assertAny = [] } }) => {
    const readers = [...assertAll, ...assertAny].flatMap(
      ({ celExpr = "" }) => celExpr.match(/\b\w+(?=\.status\b)/g) ?? [],
    );
    return resourceRefs
      .filter(({ ref = "" }) => readers.includes(ref))
      .map(({ apiVersion = "", kind = "", name, namespace }) => ({ apiVersion, kind, name, namespace }));
  });
  return [...byObjects, ...byCel];
}

function covers(asserted: Query, applied: Query, labels: Record<string, string>): boolean {
  if (asserted.kind !== applied.kind || groupOf(asserted.apiVersion) !== groupOf(applied.apiVersion)) return false;
  if (asserted.namespace && applied.namespace && asserted.namespace !== applied.namespace) return false;
  if (asserted.name !== undefined) return asserted.name === applied.name;
  return Object.entries(asserted.labels ?? {}).every(([key, value]) => labels[key] === value);
}
