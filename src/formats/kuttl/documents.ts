// Files, folders and URLs as lists of Kubernetes objects.
import { type Dirent, readdirSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { buffer } from "node:stream/consumers";
import type { Manifest } from "../../checks/differences.ts";
import { displayUrl, download } from "../../data/download.ts";
import { reasonOf, type Source, UserError, type Warn } from "../../data/errors.ts";
import { getKey, getPath, getString, isMap, type JsonPath } from "../../data/json.ts";
import { groupOf, kindOf } from "../../data/objects.ts";
import { didYouMean, likelySpelling } from "../../data/spelling.ts";
import { decodeText, maxTextBytes } from "../../data/text.ts";
import { parseYaml, readYamlFile, type YamlDocument } from "../../data/yaml/read.ts";

export const extendedVersion = "seatrial/v1";

const harnessGroups = ["kuttl.dev", "kudo.dev", "kudo.k8s.io", "seatrial"];
const harnessKinds = ["TestSuite", "TestStep", "TestAssert", "TestFile"] as const;

export type HarnessKind = (typeof harnessKinds)[number];

export interface Reader {
  warn: Warn;
  signal?: AbortSignal;
}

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

export function readManifests(file: string, warn: Warn): Manifest[] {
  return toManifests(readYamlFile(file, warn));
}

export const isUrl = (text: string): boolean => /^[a-z][a-z0-9+.-]*:\/\/[^/]/i.test(text);

export const pathFrom = (directory: string, path: string): string => (isAbsolute(path) ? path : join(directory, path));

export function listFolder(directory: string, source?: Source): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  } catch (error) {
    throw new UserError(`cannot read the folder ${directory}: ${reasonOf(error)}`, source);
  }
}

/** What a TestStep lists: a URL, a file, or the `*.yaml` files directly in a folder. */
export async function readLocation(
  location: string,
  directory: string,
  reader: Reader,
  source?: Source,
  read = async (file: string) => readManifests(file, reader.warn),
): Promise<Manifest[]> {
  const { warn, signal } = reader;
  if (isUrl(location)) {
    const bytes = await buffer(download(location, { signal, maxBytes: maxTextBytes })).catch((error) => {
      throw error instanceof UserError ? new UserError(error.message, source) : error;
    });
    const name = displayUrl(location);
    return toManifests(parseYaml(decodeText(bytes, name), name, { warn }));
  }
  const path = pathFrom(directory, location);
  if (!isFolder(path, source)) return read(path);
  const files = listFolder(path, source).filter((entry) => !entry.isDirectory());
  for (const { name } of files.filter((entry) => /\.(yml|json)$/.test(entry.name))) {
    warn("this file is ignored: of a listed folder, only the *.yaml files are read", { file: join(path, name) });
  }
  const yaml = files.filter(({ name }) => name.endsWith(".yaml"));
  if (yaml.length === 0) warn(`the folder ${path} has no *.yaml file`, source);
  return (await Promise.all(yaml.map(({ name }) => read(join(path, name))))).flat();
}

export function isFolder(path: string, source?: Source): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${reasonOf(error)}${similarEntry(path)}`, source);
  }
}

function similarEntry(path: string): string {
  const parent = join(path, "..");
  try {
    const siblings = readdirSync(parent).map((name) => join(parent, name));
    return didYouMean(
      join(path),
      siblings.filter((sibling) => sibling !== join(path)),
    );
  } catch {
    return "";
  }
}
