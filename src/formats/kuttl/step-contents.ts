// Reads the files of one step, and sorts their documents by what they are for.
import type { Manifest } from "../../checks/differences.ts";
import { formatSource, UserError } from "../../data/errors.ts";
import { getString } from "../../data/json.ts";
import { formatQuery, kindOf, queryFor } from "../../data/objects.ts";
import { readText } from "../../data/text.ts";
import { parseYaml } from "../../data/yaml/read.ts";
import { harnessKindOf, type Reader, readLocation, readManifests, toManifests } from "./documents.ts";
import { type Decoded, decode } from "./fields.ts";
import { checkNameMeant, type Role } from "./file-names.ts";
import { type AssertFields, type StepFields, testAssert, testFile, testStep } from "./schema.ts";
import { selectsRun } from "./selector.ts";
import type { Settings } from "./settings.ts";
import type { StepFile } from "./step-files.ts";
import { expand } from "./words.ts";

export interface CaseReader extends Reader {
  settings: Settings;
  directory: string;
  namespace: string;
}

export interface StepContents extends Record<Role, Manifest[]> {
  title: string;
  testStep?: Decoded<StepFields>;
  testAssert?: Decoded<AssertFields>;
}

export async function readStep(files: StepFile[], reader: CaseReader): Promise<StepContents> {
  const contents: StepContents = { title: "", apply: [], assert: [], errors: [] };
  let listed: Manifest[] | undefined;
  for (const file of files) {
    const manifests = await readStepFile(file, reader);
    if (!manifests) continue;
    const appliedBefore = contents.apply.length;
    for (const manifest of manifests) sort(manifest, file.role, contents, reader);
    const applied = contents.apply.slice(appliedBefore);
    if (file.role === "apply") contents.title ||= file.title;
    const meant = applied.length > 0 && checkNameMeant(file.name);
    if (meant) reader.warn(`this file is applied, not checked; did you mean "${meant}"?`, { file: file.path });

    if (!listed && contents.testStep) listed = await readLists(contents.testStep, contents, reader);
    // kuttl applies the list again after each later file. That shows only where both name the same object.
    else if (listed) contents.apply.push(...sameObjects(listed, applied));
  }
  contents.title = contents.testStep?.fields.metadata?.name || contents.title;
  return contents;
}

/** Gives nothing if a TestFile keeps the file out of this run. */
async function readStepFile({ path, isTemplate }: StepFile, reader: CaseReader): Promise<Manifest[] | undefined> {
  const { warn, settings } = reader;
  const manifests = isTemplate ? await readTemplate(path, reader) : readManifests(path, warn);
  const [marker, second] = manifests.filter((manifest) => harnessKindOf(manifest) === "TestFile");
  if (second) throw new UserError("a file can have only one TestFile", second.sourceOf([]));
  if (marker && !selectsRun(decode(marker, testFile, warn), settings.runLabels, warn)) return undefined;
  return manifests.filter((manifest) => manifest !== marker);
}

async function readTemplate(path: string, { namespace, settings, warn }: CaseReader): Promise<Manifest[]> {
  const { renderTemplate } = await import("./template/render.ts");
  const { text, sourceLine } = renderTemplate(readText(path), path, {
    Namespace: namespace,
    Vars: settings.templateVars,
  });
  return toManifests(parseYaml(text, path, { sourceLine, warn }));
}

function sort(manifest: Manifest, role: Role, contents: StepContents, { warn }: CaseReader): void {
  const kind = kindOf(manifest.value);
  const isOwn = (role === "apply" && kind === "TestStep") || (role === "assert" && kind === "TestAssert");
  if (!isOwn) {
    contents[role].push(manifest);
  } else if (!harnessKindOf(manifest)) {
    const found = getString(manifest.value, "apiVersion") ?? "none";
    throw new UserError(
      `a ${kind} needs the apiVersion kuttl.dev/v1beta1, not ${found}`,
      manifest.sourceOf(["apiVersion"]),
    );
  } else if (kind === "TestStep") {
    const first = contents.testStep?.at();
    if (first) throw new UserError(`the step already has a TestStep, at ${formatSource(first)}`, manifest.sourceOf([]));
    contents.testStep = decode(manifest, testStep, warn);
  } else {
    const earlier = contents.testAssert?.at();
    if (earlier) {
      warn(
        `this TestAssert replaces the one at ${formatSource(earlier)}; only a step's last counts`,
        manifest.sourceOf([]),
      );
    }
    contents.testAssert = decode(manifest, testAssert, warn);
  }
}

/** Adds what the TestStep lists to the contents, and gives the objects that it applies. */
async function readLists(step: Decoded<StepFields>, contents: StepContents, reader: CaseReader): Promise<Manifest[]> {
  const appliedBefore = contents.apply.length;
  const lists = [
    ["apply", contents.apply],
    ["assert", contents.assert],
    ["error", contents.errors],
  ] as const;
  for (const [field, manifests] of lists) {
    for (const [i, written] of (step.fields[field] ?? []).entries()) {
      const location = expand(written, process.env);
      if (location === "") throw new UserError(`${JSON.stringify(written)} names no file`, step.at(field, i));
      for (const manifest of await readLocation(location, reader.directory, reader, step.at(field, i))) {
        manifests.push(manifest);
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
