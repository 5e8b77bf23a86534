import { UserError } from "../../data/errors.ts";
import { getPath, isMap } from "../../data/json.ts";
import type { Delete } from "../../plan/plan.ts";
import type { Decoded } from "./fields.ts";
import { deleteEntryFields, type StepFields } from "./schema.ts";

export function toDeletes({ fields, manifest, at }: Decoded<StepFields>, timeoutMs: number): Delete[] {
  const targets = (fields.delete ?? []).map(({ apiVersion, kind, name, namespace, labels = {} }, i) => {
    const source = at("delete", i);
    if (!apiVersion || !kind) throw new UserError("a delete entry needs an apiVersion and a kind", source);
    if (!name && Object.keys(labels).length === 0) {
      const written = getPath(manifest.value, "delete", i);
      const unknown = Object.keys(isMap(written) ? written : {}).find((key) => !deleteEntryFields.includes(key));
      if (unknown !== undefined) {
        throw new UserError(
          `this delete entry has the unknown field "${unknown}" and neither name nor labels, so it would delete every ${kind}`,
          at("delete", i, unknown),
        );
      }
    }
    return {
      source,
      query: { apiVersion, kind, namespace: namespace || undefined, ...(name ? { name } : { labels }) },
    };
  });
  return targets.length > 0 ? [{ type: "delete", source: at("delete"), targets, timeoutMs, onFailure: "stop" }] : [];
}
