import { type Compiler, compileTemplate } from "../../checks/tree/index.ts";
import type { JsonMap } from "../../data/json.ts";
import { nameOf } from "../../data/objects.ts";
import { UserError } from "../../util/errors.ts";
import type { Context } from "./context.ts";
import { asWritten, type Part } from "./documents.ts";

export type NamespaceMaker = (name: string, context: Context) => Promise<JsonMap>;

export const plainNamespace = (name: string): JsonMap => ({ apiVersion: "v1", kind: "Namespace", metadata: { name } });

/** The template is merged into the namespace, and may rename it. */
export async function compileNamespace(part: Part<unknown> | undefined, compiler: Compiler): Promise<NamespaceMaker> {
  if (!part) return async (name) => plainNamespace(name);
  const { value, sourceOf } = asWritten(part);
  const template = await compileTemplate(value, sourceOf, compiler);
  return async (name, { bindings, access }) => {
    const manifest = await template.renderOnto(bindings.with("namespace", name), plainNamespace(name), access);
    if (!nameOf(manifest)) throw new UserError("a namespace's name must be text", sourceOf(["metadata", "name"]));
    return manifest;
  };
}
