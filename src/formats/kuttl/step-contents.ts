// Reads the files of one step, and sorts their documents by what they are for.

import type { Manifest } from "../../checks/differences.ts";
import { getString } from "../../data/json.ts";
import { formatQuery, kindOf, queryFor } from "../../data/objects.ts";
import type { Attachment } from "../../plan/attachments.ts";
import { formatSource, UserError } from "../../util/errors.ts";
import type { Role } from "../common/step-names.ts";
import { requireNoCheck } from "../common/step-names.ts";
import { harnessKindOf, isExtended } from "./documents.ts";
import { type Decoded, decode } from "./fields.ts";
import { type CaseReader, readFile, readListed } from "./reading.ts";
import { type AssertFields, type StepFields, testAssert, testFile, testStep } from "./schema.ts";
import { selectsRun } from "./selector.ts";
import type { StepFile } from "./step-files.ts";

export interface StepContents extends Record<Role, Manifest[]> {
  title: string;
  attachments: Attachment[];
  testStep?: Decoded<StepFields>;
  /** TestSteps that hold only faults. They may stand beside the step's own. */
  faultSteps: Decoded<StepFields>[];
  testAsserts: Decoded<AssertFields>[];
}

export const emptyStep = (): StepContents => ({
  title: "",
  attachments: [],
  apply: [],
  assert: [],
  errors: [],
  faultSteps: [],
  testAsserts: [],
});

export async function readStep(files: StepFile[], reader: CaseReader): Promise<StepContents> {
  const contents = emptyStep();
  let listed: Manifest[] | undefined;
  for (const file of files) {
    const manifests = await readStepFile(file, reader);
    if (!manifests) continue;
    if (manifests.length === 0 && file.role !== "apply" && !file.isTemplate) {
      reader.warn("this file has no objects, so it checks nothing", { file: file.path }, { folded: true });
    }
    if (file.role === "apply") requireNoCheck(file.path, manifests);
    const appliedBefore = contents.apply.length;
    for (const manifest of manifests) sort(manifest, file.role, contents, reader);
    const applied = contents.apply.slice(appliedBefore);
    const isAddition = files.length > 1 && manifests.length > 0 && manifests.every(holdsOnlyFaults);
    if (file.role === "apply" && !isAddition) contents.title ||= file.title;

    if (!listed && contents.testStep) listed = await readLists(contents.testStep, contents, reader);
    // kuttl applies the list again after each later file. That shows only where both name the same object.
    else if (listed) contents.apply.push(...sameObjects(listed, applied));
  }
  contents.title = contents.testStep?.fields.metadata?.name || contents.title;
  return contents;
}

/** Returns undefined if a TestFile keeps the file out of this run. */
async function readStepFile({ path, isTemplate }: StepFile, reader: CaseReader): Promise<Manifest[] | undefined> {
  const { warn, settings } = reader;
  const manifests = await readFile(path, isTemplate, reader);
  const [marker, second] = manifests.filter((manifest) => harnessKindOf(manifest) === "TestFile");
  if (second) throw new UserError("a file can have only one TestFile", second.sourceOf([]));
  if (marker && !selectsRun(decode(marker, testFile, warn, settings.fields.strict), settings.runLabels))
    return undefined;
  return manifests.filter((manifest) => manifest !== marker);
}

const holdsOnlyFaults = (manifest: Manifest) =>
  isExtended(manifest) && Object.keys(manifest.value).sort().join() === "apiVersion,faults,kind";

function sort(manifest: Manifest, role: Role, contents: StepContents, reader: CaseReader): void {
  const kind = kindOf(manifest.value);
  const isAtHome = (role === "apply" && kind === "TestStep") || (role === "assert" && kind === "TestAssert");
  if (role === "apply" && harnessKindOf(manifest) === "TestAssert" && !isExtended(manifest)) {
    // The objects beside it may be meant as checks too.
    const message =
      "a TestAssert is in a file that is applied; move it, and the objects to check, to the step's assert file";
    throw new UserError(message, manifest.sourceOf([]));
  }
  if (!isAtHome) {
    addListed(manifest, role, contents, reader);
  } else if (!harnessKindOf(manifest)) {
    const found = getString(manifest.value, "apiVersion") ?? "none";
    throw new UserError(
      `a ${kind} needs the apiVersion kuttl.dev/v1beta1, not ${found}`,
      manifest.sourceOf(["apiVersion"]),
    );
  } else if (kind === "TestStep" && holdsOnlyFaults(manifest)) {
    contents.faultSteps.push(decode(manifest, testStep, reader.warn));
  } else if (kind === "TestStep") {
    const first = contents.testStep?.at();
    if (first) throw new UserError(`the step already has a TestStep, at ${formatSource(first)}`, manifest.sourceOf([]));
    contents.testStep = decode(manifest, testStep, reader.warn, reader.settings.fields.strict);
  } else {
    addTestAssert(manifest, contents, reader);
  }
}

/** A TestAssert counts wherever it is. */
export function addListed(manifest: Manifest, role: Role, contents: StepContents, reader: CaseReader): void {
  if (harnessKindOf(manifest) === "TestAssert") addTestAssert(manifest, contents, reader);
  else contents[role].push(manifest);
}

function addTestAssert(manifest: Manifest, contents: StepContents, { warn, settings }: CaseReader): void {
  contents.testAsserts.push(decode(manifest, testAssert, warn, settings.fields.strict));
}

/** Adds what the TestStep lists to the contents, and gives the objects that it applies. */
async function readLists(step: Decoded<StepFields>, contents: StepContents, reader: CaseReader): Promise<Manifest[]> {
  const appliedBefore = contents.apply.length;
  for (const field of ["apply", "assert", "error"] as const) {
    for (const [i, written] of (step.fields[field] ?? []).entries()) {
      for (const manifest of await readListed(written, step.at(field, i), isExtended(step.manifest), reader)) {
        addListed(manifest, field === "error" ? "errors" : field, contents, reader);
      }
    }
  }
  return contents.apply.slice(appliedBefore);
}

function sameObjects(listed: Manifest[], applied: Manifest[]): Manifest[] {
  const identity = ({ value }: Manifest) => formatQuery({ ...queryFor(value), namespace: undefined });
  const written = new Set(applied.map(identity));
  return listed.filter((manifest) => written.has(identity(manifest)));
}
