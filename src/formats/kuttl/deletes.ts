import { UserError, type Warn } from "../../data/errors.ts";
import { getPath } from "../../data/json.ts";
import type { Delete } from "../../plan/plan.ts";
import type { Decoded } from "./fields.ts";
import type { StepFields } from "./schema.ts";

export function toDeletes(
  { fields, manifest, ignored, at }: Decoded<StepFields>,
  timeoutMs: number,
  warn: Warn,
): Delete[] {
  const targets = (fields.delete ?? []).map((entry, i) => {
    const { apiVersion, kind, name, namespace, labels = {}, wait, propagationPolicy } = entry;
    const source = at("delete", i);
    if (!apiVersion || !kind) throw new UserError("a delete entry needs an apiVersion and a kind", source);
    const unknown = ignored.find(([field, index]) => field === "delete" && index === i);
    const takesAll = !name && Object.keys(labels).length === 0;
    const blank = ["name", "labels"].find((field) => getPath(manifest.value, "delete", i, field) !== undefined);
    if (takesAll && blank && !unknown)
      warn(`${blank} is empty here, so it deletes every ${kind}`, at("delete", i, blank));
    if (takesAll && unknown) {
      throw new UserError(
        `this delete entry has the unknown field "${unknown[2]}" and neither name nor labels, so it would delete every ${kind}`,
        at(...unknown),
      );
    }
    const query = { apiVersion, kind, namespace: namespace || undefined, ...(name ? { name } : { labels }) };
    return { source, query, wait, propagation: propagationPolicy };
  });
  return targets.length > 0 ? [{ type: "delete", source: at("delete"), targets, timeoutMs, onFailure: "stop" }] : [];
}
