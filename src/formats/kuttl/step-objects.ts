// The objects of a step, each with what the step does with it.

import type { Manifest } from "../../checks/differences.ts";
import type { CaseObject, Step } from "../../plan/plan.ts";
import { embedded } from "./documents.ts";
import type { StepContents } from "./step-contents.ts";

/** Leaves out those that the server must refuse. */
export function objectsOf({ apply, assert, errors, testAsserts, testStep }: StepContents, step: Step): CaseObject[] {
  const treeFiles = testAsserts.filter(({ fields }) => fields.trees).map(({ at }) => at().file);
  const as = (use: CaseObject["use"]) => (manifest: Manifest) => ({
    ...manifest,
    use,
    isTree: treeFiles.length > 0 && treeFiles.includes(manifest.sourceOf([]).file),
    mayBeUnserved: !!(step.requires?.apis?.length || step.requires?.kubernetesVersion),
  });
  const listed = (holder: Manifest, field: string, entries: unknown[] = []) =>
    entries.map((_entry, i) => embedded(holder, [field, i]));
  const failOn = testAsserts.flatMap(({ manifest, fields }) => listed(manifest, "failOn", fields.failOn));
  const named = [
    ...(testStep ? listed(testStep.manifest, "delete", testStep.fields.delete) : []),
    ...testAsserts.flatMap(({ manifest, fields }) =>
      (["resourceRefs", "survives", "replaced"] as const).flatMap((field) => listed(manifest, field, fields[field])),
    ),
  ];
  return [
    ...apply.map(as("write")),
    ...assert.map(as("assert")),
    ...[...errors, ...failOn].map(as("forbid")),
    ...named.map(as("name")),
  ];
}
