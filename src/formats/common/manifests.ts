// The objects of a file, a plain folder or a kustomize folder.
import { join } from "node:path";
import type { Manifest } from "../../checks/differences.ts";
import { getList, isMap, type JsonMap } from "../../data/json.ts";
import { formatObject, kindOf, nameOf } from "../../data/objects.ts";
import { readYamlFile, type YamlDocument } from "../../languages/yaml/read.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { isFolder, listFolder, type Reader } from "./files.ts";
import { kustomizationAt, kustomize, type ReadOptions } from "./kustomize.ts";

/** A plain folder is read with its subfolders, and a List gives its items. */
export async function readManifests(
  path: string,
  options: ReadOptions = {},
): Promise<{ object: JsonMap; source: Source }[]> {
  const kustomization = kustomizationAt(path);
  if (kustomization) return (await kustomize(kustomization, options)).flatMap(objectsOf);
  const files = isFolder(path, options.source) ? manifestFiles(path, options.source) : [path];
  refuseKustomizations(path, files, options.source);
  return files.flatMap((file) => readYamlFile(file)).flatMap(objectsOf);
}

/** The YAML and JSON files of a folder and its subfolders, by name. */
export function manifestFiles(folder: string, source?: Source): string[] {
  return listFolder(folder, source).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return manifestFiles(path, source);
    return isManifestFile(path) ? [path] : [];
  });
}

export const isManifestFile = (path: string): boolean => /\.(ya?ml|json)$/i.test(path);

interface Choice {
  isWanted(object: JsonMap): boolean;
  /** Tells an object from a patch for one. */
  isWhole(object: JsonMap): boolean;
  /** The folder as kuttl or envtest reads it, which know nothing of kustomize. */
  readFiles(): Manifest[];
}

/** The wanted objects of a kustomization, and any more that kuttl or envtest would take from its folder. */
export async function renderSome(
  kustomization: string,
  { isWanted, isWhole, readFiles }: Choice,
  options: ReadOptions & Reader,
): Promise<Manifest[]> {
  let plain: Manifest[] = [];
  try {
    plain = readFiles().filter(({ value }) => isWanted(value) && isWhole(value));
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  const all = await kustomize(kustomization, options).catch((error) => {
    if (!(error instanceof UserError) || plain.length === 0) throw error;
    options.warn(`its files are read as they are, since ${error.message}`, error.source ?? options.source);
    return undefined;
  });
  if (!all) return plain;
  const rendered = all.filter(({ value }) => isWanted(value));
  const unlisted = plain.filter(
    ({ value }) => !rendered.some((one) => kindOf(one.value) === kindOf(value) && one.writtenName === nameOf(value)),
  );
  for (const { value, sourceOf } of unlisted)
    options.warn(`${formatObject(value)} is applied, though ${kustomization} leaves it out`, sourceOf([]));
  return [...rendered, ...unlisted];
}

/** Kustomizations in subfolders may include each other, so there is no telling which are meant. */
export function refuseKustomizations(folder: string, files: string[], source?: Source): void {
  const inner = files.find((file) => kustomizationAt(file) && readYamlFile(file).length > 0);
  if (inner) {
    throw new UserError(
      `${folder} has no kustomization of its own, but holds ${inner}; name that one's folder`,
      source,
    );
  }
}

function objectsOf({ value, sourceOf }: YamlDocument): { object: JsonMap; source: Source }[] {
  if (!isMap(value) || !kindOf(value))
    throw new UserError("this is no Kubernetes object: it has no kind", sourceOf([]));
  if (!kindOf(value).endsWith("List") || !Array.isArray(value.items)) return [{ object: value, source: sourceOf([]) }];
  return getList(value, "items").flatMap((item, i) =>
    objectsOf({ value: item, sourceOf: (path) => sourceOf(["items", i, ...path]) }),
  );
}
