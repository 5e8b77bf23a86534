import type { Manifest } from "../../checks/differences.ts";
import type { Warn } from "../../data/errors.ts";
import { getKey, isMap, type Json, type JsonPath } from "../../data/json.ts";
import { likelySpelling } from "../../data/spelling.ts";

const topFields = ["apiVersion", "kind", "metadata", "spec", "status"];
const metadataFields = ["name", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "generation"];

/** A misspelt field keeps an expected object from ever matching, which a check for absence takes for a pass. */
export function warnOfTypos({ value, sourceOf }: Manifest, warn: Warn): void {
  const look = (map: Json | undefined, path: JsonPath, known: string[]) => {
    const unused = known.filter((field) => getKey(map, field) === undefined);
    // What starts with a bracket or a tilde belongs to an assertion tree.
    for (const key of Object.keys(isMap(map) ? map : {}).filter(
      (name) => !known.includes(name) && !/^[(~]|->/.test(name),
    )) {
      const meant = likelySpelling(key, unused);
      if (meant) warn(`no object is likely to have "${key}"; did you mean "${meant}"?`, sourceOf([...path, key]));
    }
  };
  look(value, [], topFields);
  look(value.metadata, ["metadata"], metadataFields);
}
