// Mistakes that keep an object from ever matching, which a check for absence would take for a pass. These need no
// cluster. The engine checks the rest against the kind's schema.

import type { Manifest } from "../../checks/differences.ts";
import { isTreeSyntax, neverMatches } from "../../checks/schema.ts";
import type { Json, JsonPath } from "../../data/json.ts";
import { findInJson, getMap, getPath, isMap } from "../../data/json.ts";
import { requireLabel } from "../../data/objects.ts";
import { UserError } from "../../util/errors.ts";
import { didYouMean, likelySpelling } from "../../util/spelling.ts";

const metadataFields = `name generateName namespace selfLink uid resourceVersion generation creationTimestamp
  deletionTimestamp deletionGracePeriodSeconds labels annotations ownerReferences finalizers managedFields`.split(
  /\s+/,
);
const topFields = ["apiVersion", "kind", "metadata", "spec", "status"];

/** The server would drop a misspelt field, and the object would go to another namespace or lack its labels. */
export function requireKnownMetadata({ value, sourceOf }: Manifest): void {
  for (const key of keysOf(value.metadata).filter((one) => !metadataFields.includes(one) && !isTreeSyntax(one))) {
    const meant = likelySpelling(key, metadataFields);
    if (meant)
      throw new UserError(`metadata has no field "${key}"; did you mean "${meant}"?`, sourceOf(["metadata", key]));
  }
}

/** In a tree, expressions are passed over. */
export function requireMatchable({ value, sourceOf }: Manifest, isTree: boolean): void {
  const refuse = (path: JsonPath, reason: string): never => {
    throw new UserError(`${neverMatches}: ${reason}`, sourceOf(path));
  };
  const isLiteral = (part: Json | undefined) => !(isTree && typeof part === "string" && isTreeSyntax(part));
  for (const key of keysOf(value).filter((one) => !topFields.includes(one) && isLiteral(one))) {
    const missing = topFields.filter((field) => !(field in value));
    const meant = likelySpelling(key, missing);
    if (meant) refuse([key], `no object has "${key}"; did you mean "${meant}"?`);
  }
  for (const key of keysOf(value.metadata).filter((one) => !metadataFields.includes(one) && isLiteral(one))) {
    refuse(["metadata", key], `metadata has no field "${key}"${didYouMean(key, metadataFields) || "; remove it"}`);
  }
  for (const field of ["name", "namespace"]) {
    const written = getPath(value, "metadata", field);
    if (written === undefined || (field === "namespace" && !written) || !isLiteral(written)) continue;
    if (isTree && isMap(written)) continue;
    if (typeof written !== "string" || written === "")
      refuse(["metadata", field], `the ${field} must be text that is not empty`);
    else if (field === "name" ? /[$*]|\{\{/.test(written) : !/^[a-z0-9-]+$/.test(written)) {
      refuse(["metadata", field], `no ${field} is "${written}"; ${expansionAdvice(field, written, isTree)}`);
    }
  }
  for (const [key, label] of Object.entries(getMap(value, "metadata", "labels"))) {
    const path = ["metadata", "labels", key];
    if (!isLiteral(key) || !isLiteral(label) || isMap(label) || (isTree && label === null)) continue;
    if (typeof label !== "string") refuse(path, "the value of a label must be text; put it in quotes");
    else requireLabel(key, label, sourceOf(path));
  }
  // A script, or a container's arguments, may hold the variable on purpose.
  const unexpanded = findInJson(
    value,
    (part, path) =>
      typeof part === "string" &&
      /^[^\n]*(\$NAMESPACE\b|\$\{NAMESPACE\}|\{\{-? *\.Namespace\b)[^\n]*$/.test(part) &&
      isLiteral(part) &&
      !path.some((key) => key === "command" || key === "args"),
  );
  if (unexpanded) refuse(unexpanded, expansionAdvice("", "$NAMESPACE", isTree));
  const expression = isTree
    ? undefined
    : findInJson(value, (_part, path) => /^\(.*\)$|^~\w*\./s.test(String(path.at(-1) ?? "")));
  if (expression) refuse(expression, "an expression needs trees: true, in a TestAssert of seatrial/v1 in this file");
}

function expansionAdvice(field: string, written: string, isTree: boolean): string {
  if (written.includes("*")) return "there are no wildcards, so choose objects by their labels";
  if (!/[${]/.test(written)) return "it must be lower-case letters, digits and dashes";
  if (isTree && written.includes("($")) return "an expression must be the whole text, as in (concat($name, '-db'))";
  if (field === "namespace") return "variables are not expanded here, so leave it out to mean the case's namespace";
  const how = isTree ? "an expression, such as ($namespace)" : "{{ .Namespace }} in a file named *.gotmpl.yaml";
  return `variables are not expanded here, so use ${how}`;
}

const keysOf = (map: Json | undefined) => Object.keys(getMap(map));
