import type { Manifest } from "../../../checks/differences.ts";
import { getMap, getPath, isMap, type JsonMap, type JsonPath } from "../../../data/json.ts";
import { formatObject, formatQuery, kindOf, labelsOf, nameOf, queryFor } from "../../../data/objects.ts";
import type { Judge } from "../../../plan/plan.ts";
import { UserError } from "../../../util/errors.ts";
import { withoutUndefined } from "../../../util/fields.ts";
import { fieldOf, given, itemsOf, type Part } from "../documents.ts";
import { compileResources } from "../resources.ts";
import type { Action as Fields } from "../schema.ts";
import type { ObjectAction, ObjectActions, Site } from "./action.ts";
import { compileExpect } from "./expect.ts";
import { compileManifest } from "./manifest.ts";

export async function compileDelete(part: Part<Fields<"delete">>, site: Site): Promise<ObjectActions> {
  const { options } = site;
  const expect = await compileExpect(itemsOf(fieldOf(part, "expect")), options.compiler);
  const ref = given(fieldOf(part, "ref"));
  const compile = async (manifest: Manifest): Promise<ObjectAction> => {
    const source = manifest.sourceOf([]);
    requireNarrow(manifest);
    const fill = await compileManifest(manifest, site);
    site.objects.push({ ...manifest, use: "name", mayBeRefused: !!part.fields.expect?.length });
    return {
      source,
      async build(context) {
        const object = await fill(context);
        const query = queryFor(object);
        requireNarrow({ value: object, sourceOf: manifest.sourceOf });
        // Chainsaw would drop them, and delete every object of the kind.
        if (!query.name && getPath(object, "metadata", "labels") && !labelsOf(object)) {
          throw new UserError("the values of labels must be text", manifest.sourceOf(["metadata", "labels"]));
        }
        const judge: Judge = async ({ object: found, error }) => {
          // Deleting what is absent succeeds, which an expect may rule out.
          if (!found) {
            const problems = (await expect.judge(context, object, undefined)) ?? [];
            return problems.map((problem) => ({
              ...problem,
              notes: [...(problem.notes ?? []), `${formatQuery(query)} does not exist`],
            }));
          }
          const refusal = error ? [{ message: `cannot delete ${formatObject(found)}: ${error.message}`, source }] : [];
          return (await expect.judge(context, found, error?.message)) ?? refusal;
        };
        const { propagation } = options;
        const target = { query, source, propagation, judge: part.fields.expect?.length ? judge : undefined };
        return [{ type: "delete", source, targets: [target], timeoutMs: options.timeouts.delete, onFailure: "stop" }];
      },
    };
  };
  const actions = await compileResources(fieldOf(part, "file"), ref && asObject(ref), site, compile);
  return expect.requireJudged(actions);
}

/** Without a name, every object of the kind goes. That must be meant, and not the result of a blank or a typo. */
function requireNarrow({ value, sourceOf }: Manifest): void {
  if (nameOf(value)) return;
  const metadata = getMap(value, "metadata");
  const refuse = (fault: string, path: JsonPath) => {
    throw new UserError(
      `${fault}, so this would delete every ${kindOf(value)}; give it a name or labels`,
      sourceOf(path),
    );
  };
  if ("name" in metadata) refuse("the name is empty", ["metadata", "name"]);
  const { labels } = metadata;
  if (labels && (!isMap(labels) || Object.keys(labels).length > 0)) return;
  if ("labels" in metadata) refuse("the labels are empty", ["metadata", "labels"]);
  if (value.metadata === null) refuse("metadata is empty", ["metadata"]);
  const inMetadata = Object.keys(metadata).find((key) => key !== "namespace");
  if (inMetadata) refuse(`metadata.${inMetadata} selects no object`, ["metadata", inMetadata]);
  const atTop = Object.keys(value).find((key) => !["apiVersion", "kind", "metadata"].includes(key));
  if (atTop) refuse(`${atTop} selects no object`, [atTop]);
}

function asObject({ fields, at }: Part<NonNullable<Fields<"delete">["ref"]>>): Part<JsonMap> {
  const { apiVersion, kind, ...metadata } = fields;
  return {
    fields: { apiVersion, kind, metadata: withoutUndefined(metadata) },
    at: (...path) => at(...(path[0] === "metadata" ? path.slice(1) : path)),
  };
}
