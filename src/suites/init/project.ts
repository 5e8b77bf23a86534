// Finds an operator's CRDs and sample resources.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { getKey, getList, getPath, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { groupOf, isCrd, kindOf, nameOf, queryFor } from "../../data/objects.ts";
import { listFolder } from "../../formats/common/files.ts";
import { readYamlFile } from "../../languages/yaml/read.ts";
import { UserError, type Warn } from "../../util/errors.ts";

export interface Sample {
  object: JsonMap;
  /** Missing if it was made up from the CRD's schema. */
  file?: string;
  hasStatus: boolean;
}

const usualCrds = ["config/crd/bases", "config/crds", "config/crd", "deploy/crds", "crds"];
const usualSamples = ["config/samples", "deploy/crds", "samples", "examples", "sample.yaml"];

export function findSamples(
  given: { crdDir?: string; samples?: string },
  warn: Warn,
): { crdDir: string; crds: JsonMap[]; samples: Sample[] } {
  for (const path of [given.crdDir, given.samples])
    if (path !== undefined && !existsSync(path)) throw new UserError(`there is no ${path}`);
  // A kustomize patch for a CRD has no names.
  const crdsIn = (path: string) =>
    objectsIn(path, warn).filter(({ object }) => isCrd(queryFor(object)) && getPath(object, "spec", "names"));
  const crdDir = given.crdDir ?? usualCrds.find((path) => crdsIn(path).length > 0);
  const crds = crdDir === undefined ? [] : crdsIn(crdDir);
  if (crdDir === undefined || crds.length === 0) {
    throw new UserError(`there is no CRD in ${given.crdDir ?? usualCrds.join(", ")}; name their folder with --crd-dir`);
  }
  const written = (given.samples === undefined ? usualSamples : [given.samples]).flatMap((path) =>
    objectsIn(path, warn),
  );
  const samples = crds.flatMap(({ object: crd }): Sample[] => {
    const [group, kind = ""] = [getString(crd, "spec", "group"), getString(crd, "spec", "names", "kind")];
    const version = getList(crd, "spec", "versions").find((one) => getKey(one, "storage") === true);
    const hasStatus = getPath(version, "subresources", "status") !== undefined;
    const own = written.filter(
      ({ object }) => kindOf(object) === kind && groupOf(queryFor(object).apiVersion) === group && nameOf(object),
    );
    if (own.length > 0) return own.map((sample) => ({ ...sample, hasStatus }));
    const spec = minimalValue(getPath(version, "schema", "openAPIV3Schema", "properties", "spec"));
    const apiVersion = `${group}/${getString(version, "name")}`;
    return [{ object: { apiVersion, kind, metadata: { name: "sample" }, spec }, hasStatus }];
  });
  return { crdDir, crds: crds.map(({ object }) => object), samples };
}

export function objectsIn(path: string, warn: Warn): { object: JsonMap; file: string }[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    const entries = listFolder(path).filter((entry) => !entry.isSymbolicLink() && entry.name !== "node_modules");
    return entries.flatMap(({ name }) => objectsIn(join(path, name), warn));
  }
  return stats && /\.ya?ml$/.test(path) ? readObjects(path, warn).map((object) => ({ object, file: path })) : [];
}

export function readObjects(file: string, warn: Warn): JsonMap[] {
  try {
    return readYamlFile(file)
      .map(({ value }) => value)
      .filter(isMap);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    warn(`this file is skipped: ${error.message}`, error.source);
    return [];
  }
}

/** A value with only what the schema requires. */
function minimalValue(schema: Json | undefined): Json {
  const stated = getKey(schema, "default") ?? getPath(schema, "enum", 0) ?? getKey(schema, "minimum");
  if (stated !== undefined) return stated;
  const type = getString(schema, "type") ?? "object";
  if (type === "array") return getKey(schema, "minItems") ? [minimalValue(getKey(schema, "items"))] : [];
  if (type !== "object") return type === "string" ? "change-me" : type === "boolean" ? false : 1;
  const required = getList(schema, "required").map(String);
  return Object.fromEntries(required.map((key) => [key, minimalValue(getPath(schema, "properties", key))]));
}
