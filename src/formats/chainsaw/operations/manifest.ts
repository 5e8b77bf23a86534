// An object to write or to delete, with its expressions filled in.

import type { Manifest } from "../../../checks/differences.ts";
import { compileTemplate } from "../../../checks/tree/index.ts";
import { getPath, getString, type JsonMap } from "../../../data/json.ts";
import { queryFor } from "../../../data/objects.ts";
import { UserError } from "../../../util/errors.ts";
import { requireKnownMetadata } from "../../common/matchable.ts";
import type { Late } from "../context.ts";
import type { Site } from "./action.ts";

export async function compileManifest(manifest: Manifest, { options, manifests }: Site): Promise<Late<JsonMap>> {
  const { value, sourceOf } = manifest;
  requireIdentity(manifest);
  requireKnownMetadata(manifest);
  const { apiVersion, kind, name } = queryFor(value);
  if (![apiVersion, kind, name].some((text) => text?.startsWith("("))) manifests.push(value);
  const template = options.template ? await compileTemplate(value, sourceOf, options.compiler) : undefined;
  if (!template || template.isConstant) return async () => value;
  return async ({ bindings, access }) => {
    const filled = await template.renderManifest(bindings, access);
    requireIdentity({ value: filled, sourceOf });
    return filled;
  };
}

/** A name that is not text would be taken for none, and a deletion without a name takes all of the kind. */
function requireIdentity({ value, sourceOf }: Manifest): void {
  for (const field of ["apiVersion", "kind"]) {
    if (!getString(value, field)) throw new UserError(`this object has no ${field}`, sourceOf([field]));
  }
  for (const field of ["name", "namespace"]) {
    const path = ["metadata", field];
    const found = getPath(value, ...path);
    const isUsable = found === undefined || typeof found === "string" || (found === null && field === "namespace");
    if (!isUsable) throw new UserError(`${path.join(".")} must be text`, sourceOf(path));
  }
}
