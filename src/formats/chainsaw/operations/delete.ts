import { UserError } from "../../../data/errors.ts";
import { getPath, type JsonMap } from "../../../data/json.ts";
import { formatObject, formatQuery, labelsOf, queryFor } from "../../../data/objects.ts";
import type { Judge } from "../../../plan/plan.ts";
import { fieldOf, given, itemsOf, type Part } from "../documents.ts";
import { compileResources } from "../resources.ts";
import type { Action as Fields } from "../schema.ts";
import { withoutUndefined } from "../settings.ts";
import type { Action, Actions, Site } from "./action.ts";
import { compileExpect } from "./expect.ts";
import { compileManifest } from "./manifest.ts";

export async function compileDelete(part: Part<Fields<"delete">>, site: Site): Promise<Actions> {
  const { options } = site;
  const expect = await compileExpect(itemsOf(fieldOf(part, "expect")), options.compiler);
  const ref = given(fieldOf(part, "ref"));
  return compileResources(
    fieldOf(part, "file"),
    ref && asObject(ref),
    options,
    site,
    async (manifest): Promise<Action> => {
      const source = manifest.sourceOf([]);
      const fill = await compileManifest(manifest, site);
      return {
        source,
        async build(context) {
          const object = await fill(context);
          const query = queryFor(object);
          // Chainsaw would drop them, and delete every object of the kind.
          if (!query.name && getPath(object, "metadata", "labels") && !labelsOf(object)) {
            throw new UserError("the values of labels must be text", manifest.sourceOf(["metadata", "labels"]));
          }
          const judge: Judge = async ({ object: found, error }, { warn }) => {
            if (!found) warn(`${formatQuery(query)} does not exist, so expect is not checked`, source);
            if (!found) return [];
            const refusal = error
              ? [{ message: `cannot delete ${formatObject(found)}: ${error.message}`, source }]
              : [];
            return (await expect(context, found, error?.message)) ?? refusal;
          };
          const target = {
            query,
            source,
            propagation: options.propagation,
            judge: part.fields.expect?.length ? judge : undefined,
          };
          return [{ type: "delete", source, targets: [target], timeoutMs: options.timeouts.delete, onFailure: "stop" }];
        },
      };
    },
  );
}

function asObject({ fields, at }: Part<NonNullable<Fields<"delete">["ref"]>>): Part<JsonMap> {
  const { apiVersion, kind, ...metadata } = fields;
  return {
    fields: { apiVersion, kind, metadata: withoutUndefined(metadata) },
    at: (...path) => at(...(path[0] === "metadata" ? path.slice(1) : path)),
  };
}
