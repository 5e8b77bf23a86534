// The CRDs of a kubebuilder project, for a suite whose config names none.

import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { isMap, type JsonMap } from "../data/json.ts";
import { isCrd, queryFor } from "../data/objects.ts";
import { manifestFiles, readManifests } from "../formats/common/manifests.ts";
import { readYamlFile } from "../languages/yaml/read.ts";
import { UserError, type Warn } from "../util/errors.ts";

/** Looks in the folder and those above it, up to the top of its repository. */
export function findCrdFolder(start: string): string | undefined {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    const path = join(folder, "config", "crd");
    if (existsSync(path)) return relative(".", path) || ".";
    if (existsSync(join(folder, ".git")) || dirname(folder) === folder) return undefined;
  }
}

/** Installs nothing: without kubectl, or where kustomize fails, it reads the plain files. */
export async function readCrds(path: string, warn: Warn): Promise<JsonMap[]> {
  const objects = await readManifests(path, { isInspecting: true }).then(
    (manifests) => manifests.map(({ object }) => object),
    (error) => (error instanceof UserError ? plainObjects(path, warn) : Promise.reject(error)),
  );
  return objects.filter((object) => isCrd(queryFor(object)));
}

function plainObjects(folder: string, warn: Warn): JsonMap[] {
  return manifestFiles(folder).flatMap((file) => {
    try {
      return readYamlFile(file, { lenient: true }).flatMap(({ value }) => (isMap(value) ? [value] : []));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      warn(`this file is skipped: ${error.message}`, error.source);
      return [];
    }
  });
}
