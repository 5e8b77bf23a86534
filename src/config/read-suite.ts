// Reads the config file.

import { getString } from "../data/json.ts";
import { kindOf } from "../data/objects.ts";
import type { Positions } from "../data/positions.ts";
import { positionsOf } from "../data/positions.ts";
import { extendedVersion, harnessKindOf, isExtended, readManifests } from "../formats/kuttl/documents.ts";
import { type Decoded, decode } from "../formats/kuttl/fields.ts";
import type { Warn } from "../util/errors.ts";
import { formatSource, UserError } from "../util/errors.ts";
import type { TestSuiteFields } from "./schema.ts";
import { testSuite } from "./schema.ts";

export interface SuiteFile {
  fields: TestSuiteFields;
  positions: Positions;
  /** Whether it is of seatrial/v1. */
  isExtended: boolean;
}

/** Gives nothing for a file without documents. */
export function readSuiteFile(file: string, isStrictRun: boolean | undefined, warn: Warn): SuiteFile | undefined {
  let suite: Decoded<TestSuiteFields> | undefined;
  const manifests = readManifests(file);
  for (const manifest of manifests) {
    if (harnessKindOf(manifest) !== "TestSuite") {
      const found = `${kindOf(manifest.value)} of ${getString(manifest.value, "apiVersion") ?? "no apiVersion"}`;
      const message = `a config file holds a TestSuite of kuttl.dev/v1beta1 or ${extendedVersion}, not a ${found}`;
      // Beside the real TestSuite, another object holds no setting of ours.
      const isHarmless = !harnessKindOf(manifest) && manifests.some((other) => harnessKindOf(other) === "TestSuite");
      if (!isHarmless || kindOf(manifest.value) === "TestSuite") throw new UserError(message, manifest.sourceOf([]));
      warn(`${message}; it is ignored`, manifest.sourceOf([]));
      continue;
    }
    if (suite)
      throw new UserError(
        `the file already has a TestSuite, at ${formatSource(suite.at())}; merge the two`,
        manifest.sourceOf([]),
      );
    const { strict, apiVersion } = manifest.value;
    const isStrict = isStrictRun ?? (typeof strict === "boolean" ? strict : apiVersion === "kudo.k8s.io/v1alpha1");
    suite = decode(manifest, testSuite, warn, isStrict);
    suite.fields.strict = isStrict;
  }
  if (!suite) return undefined;
  const { fields, manifest } = suite;
  return { fields, positions: positionsOf(manifest.value, manifest.sourceOf), isExtended: isExtended(manifest) };
}
