// The custom resources that generated workloads start from.

import { existsSync } from "node:fs";
import { basename, extname } from "node:path";
import type { Manifest } from "../../checks/differences.ts";
import type { JsonMap } from "../../data/json.ts";
import { getList, getMap, getString } from "../../data/json.ts";
import { formatObject, groupOf, isBuiltIn, queryFor } from "../../data/objects.ts";
import { isFolder, similarEntry } from "../../formats/common/files.ts";
import { manifestFiles } from "../../formats/common/manifests.ts";
import { readManifests } from "../../formats/kuttl/documents.ts";
import { toApply } from "../../formats/kuttl/objects.ts";
import { withoutNamespace } from "../../suites/builtin/operator.ts";
import type { Source } from "../../util/errors.ts";
import { UserError } from "../../util/errors.ts";

export interface Sample {
  /** Its kind and name, and a number where several samples share those. */
  name: string;
  resource: JsonMap;
  /** What else its file holds, to be created before it. */
  companions: JsonMap[];
  source: Source;
  schema: JsonMap;
  isClusterScoped: boolean;
}

export const usualSamples = "config/samples";

/** Each file is a sample, whose last custom resource is the one that is varied. Reading needs no cluster. */
export function readSampleFiles(paths: string[], source?: Source): Manifest[][] {
  return paths.flatMap((path) => {
    if (!existsSync(path)) throw new UserError(`there is no sample ${path}${similarEntry(path)}`, source);
    const isOne = !isFolder(path, source);
    const files = isOne ? [path] : manifestFiles(path, source);
    const found = files
      .filter((file) => isOne || basename(file, extname(file)).toLowerCase() !== "kustomization")
      .map((file) => readManifests(file).map(withoutNamespace))
      .filter((manifests) => manifests.some(isCustom));
    if (isOne && found.length === 0) throw new UserError("the sample holds no custom resource", { file: path });
    // Refuses an object without a name, with its line.
    for (const manifest of found.flat()) toApply(manifest, 0, "stop");
    return found;
  });
}

const isCustom = ({ value }: Manifest) => !isBuiltIn(queryFor(value).apiVersion);

/** One whose kind the cluster lacks is an error if it was asked for by name, and is otherwise left out. */
export function toSamples(
  files: Manifest[][],
  crds: JsonMap[],
  onUnknown: (message: string, source: Source) => void,
): Sample[] {
  const names = new Map<string, number>();
  return files.flatMap((manifests) => {
    const last = manifests.findLast(isCustom);
    if (!last) return [];
    const { apiVersion, kind } = queryFor(last.value);
    const source = last.sourceOf([]);
    const crd = crds.find(
      (one) =>
        getString(one, "spec", "group") === groupOf(apiVersion) && getString(one, "spec", "names", "kind") === kind,
    );
    const version = getList(crd, "spec", "versions").find((one) => apiVersion.endsWith(`/${getString(one, "name")}`));
    if (!version) {
      onUnknown(`no CRD of the suite's set-up serves ${kind} in ${apiVersion}`, source);
      return [];
    }
    const title = formatObject(last.value);
    const number = (names.get(title) ?? 0) + 1;
    names.set(title, number);
    return {
      name: number > 1 ? `${title} (${number})` : title,
      resource: last.value,
      companions: manifests.filter((one) => one !== last).map(({ value }) => value),
      source,
      schema: getMap(version, "schema", "openAPIV3Schema"),
      isClusterScoped: getString(crd, "spec", "scope") === "Cluster",
    };
  });
}
