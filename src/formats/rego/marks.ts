// The label and the annotation by which a test's objects are known. Suites read them, so they keep their names.
import { getKey, getPath, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";

export const managedLabel = { "app.kubernetes.io/managed-by": "integration-tester" };
const runAnnotation = "integration-tester/run-id";

export const runIdOf = (object: Json): string | undefined =>
  getString(object, "metadata", "annotations", runAnnotation);

/** What the test wrote stays. What is there and is no map is left for the server to refuse. */
function addTo(holder: JsonMap, [key = "", ...rest]: string[], entries: JsonMap): void {
  const inner = getKey(holder, key) ?? {};
  if (!isMap(inner)) return;
  holder[key] = rest.length > 0 ? inner : { ...entries, ...inner };
  if (rest.length > 0) addTo(inner, rest, entries);
}

/** A copy to create, with marks on it and on the Pods that it makes. */
export function marked(written: JsonMap, runId: string): JsonMap {
  const object = structuredClone(written);
  const annotation = { [runAnnotation]: runId };
  addTo(object, ["metadata", "labels"], managedLabel);
  addTo(object, ["metadata", "annotations"], annotation);
  const template = getPath(object, "spec", "template");
  if (!isMap(template)) return object;
  if (getPath(template, "metadata", "labels")) addTo(template, ["metadata", "labels"], managedLabel);
  if (getPath(template, "spec", "containers")) addTo(template, ["metadata", "annotations"], annotation);
  return object;
}
