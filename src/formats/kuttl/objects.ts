// The ordinary objects of a suite: what to apply, and what to expect or forbid.
import type { Manifest } from "../../checks/differences.ts";
import { UserError, type Warn } from "../../data/errors.ts";
import { getPath } from "../../data/json.ts";
import { kindOf, labelsOf, nameOf } from "../../data/objects.ts";
import type { Apply, OnFailure } from "../../plan/plan.ts";
import { warnOfTypos } from "../common/typos.ts";
import { harnessKindOf, requireText } from "./documents.ts";

/** kuttl would ask the cluster about one of its own kinds here, and fail in the end. `index` starts a file's name. */
function requireClusterObject(manifest: Manifest, index: string): void {
  const kind = harnessKindOf(manifest);
  const homes = {
    TestAssert: `${index}-assert.yaml`,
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
  return { type: "apply", source: sourceOf([]), object: value, timeoutMs, onFailure };
}

/** Warns of slips that would keep an expected object from ever matching, which an errors file takes for a pass. */
export function toExpectation(manifest: Manifest, warn: Warn, index = "NN"): Manifest {
  const { value, sourceOf } = manifest;
  requireClusterObject(manifest, index);
  warnOfTypos(manifest, warn);
  if (getPath(value, "metadata", "name") !== undefined && !nameOf(value)) {
    warn("no object can match: metadata.name must be text that is not empty", sourceOf(["metadata", "name"]));
  }
  if (getPath(value, "metadata", "labels") !== undefined && !labelsOf(value)) {
    warn(
      "no object can match: the values of labels must be text; put them in quotes",
      sourceOf(["metadata", "labels"]),
    );
  }
  return manifest;
}
