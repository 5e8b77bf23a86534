// Files, folders and URLs as lists of Kubernetes objects.

import { join } from "node:path";
import type { Manifest } from "../../checks/differences.ts";
import { getKey, getPath, getString, isMap, type JsonPath } from "../../data/json.ts";
import { groupOf, kindOf } from "../../data/objects.ts";
import { readYamlFile, type YamlDocument } from "../../languages/yaml/read.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { likelySpelling } from "../../util/spelling.ts";
import { isFolder, isUrl, leadsToFolder, listFolder, pathFrom, type Reader, readUrl } from "../common/files.ts";
import { holdsObjects } from "../common/mentions.ts";

export { isFolder, listFolder };

export const extendedVersion = "seatrial/v1";

const harnessGroups = ["kuttl.dev", "kudo.dev", "kudo.k8s.io", "seatrial"];
const harnessKinds = ["TestSuite", "TestStep", "TestAssert", "TestFile"] as const;

export type HarnessKind = (typeof harnessKinds)[number];

/** Which of the harness's own kinds this is, if any. */
export function harnessKindOf(manifest: Manifest): HarnessKind | undefined {
  const kind = kindOf(manifest.value);
  const apiVersion = getString(manifest.value, "apiVersion") ?? "";
  if (!harnessGroups.includes(groupOf(apiVersion))) return undefined;
  if (groupOf(apiVersion) === "seatrial" && !isExtended(manifest)) {
    throw new UserError(
      `this seatrial knows ${extendedVersion}, and not ${apiVersion}`,
      manifest.sourceOf(["apiVersion"]),
    );
  }
  const known = harnessKinds.find((name) => name === kind);
  const meant = known ? undefined : likelySpelling(kind, harnessKinds);
  if (meant) throw new UserError(`there is no kind ${kind}; did you mean "${meant}"?`, manifest.sourceOf(["kind"]));
  return known;
}

export const isExtended = ({ value }: Manifest): boolean => value.apiVersion === extendedVersion;

/** An object that is written inside a document. */
export function embedded({ value, sourceOf }: Manifest, path: JsonPath): Manifest {
  return toManifest({ value: getPath(value, ...path) ?? null, sourceOf: (inner) => sourceOf([...path, ...inner]) });
}

export function toManifests(documents: YamlDocument[]): Manifest[] {
  return documents.map(toManifest);
}

function toManifest({ value, sourceOf }: YamlDocument): Manifest {
  if (!isMap(value)) {
    const found = Array.isArray(value) ? "a list" : "a single value";
    throw new UserError(`this is ${found}, where a Kubernetes object is needed`, sourceOf([]));
  }
  requireText({ value, sourceOf }, "kind");
  return { value, sourceOf };
}

export function requireText({ value, sourceOf }: Manifest, field: string): void {
  if (getString(value, field)) return;
  if (getKey(value, field) !== undefined) throw new UserError(`${field} must be text`, sourceOf([field]));
  const typo = likelySpelling(field, Object.keys(value));
  const hint = typo ? `; "${typo}" should be "${field}"` : "";
  throw new UserError(`this object has no ${field}${hint}`, sourceOf(typo ? [typo] : []));
}

export function readManifests(file: string): Manifest[] {
  return toManifests(readYamlFile(file));
}

/** What a TestStep lists: a URL, a file, or the manifests directly in a folder. */
export async function readLocation(
  location: string,
  directory: string,
  reader: Reader,
  source?: Source,
  read = async (file: string) => readManifests(file),
): Promise<Manifest[]> {
  if (isUrl(location)) return toManifests(await readUrl(location, reader, source));
  const path = pathFrom(directory, location);
  if (!isFolder(path, source)) return read(path);
  const files = listFolder(path, source)
    .filter((entry) => !leadsToFolder(entry, path))
    .map(({ name }) => join(path, name))
    // kuttl reads only *.yaml, so another file may be data that was kept beside the manifests.
    .filter((file) => file.endsWith(".yaml") || (/\.(ya?ml|json)$/i.test(file) && holdsObjects(file)));
  if (files.length === 0) throw new UserError(`the folder ${path} holds no manifest; name the files`, source);
  return (await Promise.all(files.map(read))).flat();
}
