// The ordinary objects of a suite: what to apply, and what to expect or forbid.

import type { Manifest } from "../../checks/differences.ts";
import { getPath } from "../../data/json.ts";
import { kindOf, nameOf } from "../../data/objects.ts";
import type { Apply, OnFailure } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import { requireKnownMetadata } from "../common/matchable.ts";
import { harnessKindOf, requireText } from "./documents.ts";

/** kuttl would ask the cluster about one of its own kinds here, and fail in the end. `index` starts a file's name. */
export function requireClusterObject(manifest: Manifest, index: string): void {
  const kind = harnessKindOf(manifest);
  const homes = {
    TestAssert: `a case's ${index}-assert.yaml`,
    TestStep: `a step file that is applied, such as ${index}-step.yaml`,
    TestFile: "a step's own files",
    TestSuite: "kuttl-test.yaml",
  };
  if (kind) throw new UserError(`a ${kind} does not count here; it belongs in ${homes[kind]}`, manifest.sourceOf([]));
  requireText(manifest, "apiVersion");
  if (typeof (getPath(manifest.value, "metadata", "namespace") ?? "") !== "string") {
    throw new UserError(
      "metadata.namespace must be text; put it in quotes",
      manifest.sourceOf(["metadata", "namespace"]),
    );
  }
  if (kindOf(manifest.value) === "List") {
    throw new UserError(
      'a List is not unpacked; write its items as documents, with "---" between',
      manifest.sourceOf([]),
    );
  }
}

export function toApply(manifest: Manifest, timeoutMs: number, onFailure: OnFailure, index = "NN"): Apply {
  const { value, sourceOf } = manifest;
  requireClusterObject(manifest, index);
  if (!nameOf(value)) {
    const reason = getPath(value, "metadata", "generateName") ? "; generateName is not enough" : "";
    const fault = getPath(value, "metadata", "name") ? "must be text; put it in quotes" : `is missing${reason}`;
    throw new UserError(`metadata.name ${fault}`, sourceOf(["metadata", "name"]));
  }
  requireKnownMetadata(manifest);
  return { type: "apply", source: sourceOf([]), object: value, sourceOf, timeoutMs, onFailure };
}
