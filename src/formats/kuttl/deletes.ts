// A TestStep's `delete`.

import { isDeepStrictEqual } from "node:util";
import type { JsonPath } from "../../data/json.ts";
import { formatPath, getPath } from "../../data/json.ts";
import { formatQuery } from "../../data/objects.ts";
import type { Delete, DeleteTarget } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import type { Decoded } from "./fields.ts";
import type { DeleteFields, StepFields } from "./schema.ts";

export function toDeletes(step: Decoded<StepFields>, timeoutMs: number): Delete[] {
  const targets = (step.fields.delete ?? []).map((entry, i) => toTarget(entry, ["delete", i], step));
  if (targets.length === 0) return [];
  return [{ type: "delete", source: step.at("delete"), targets, timeoutMs, onFailure: "stop" }];
}

function toTarget(entry: DeleteFields, path: JsonPath, { manifest, at }: Decoded<StepFields>): DeleteTarget {
  const { apiVersion, kind, wait, propagationPolicy, metadata = {} } = entry;
  const source = at(...path);
  if (!apiVersion || !kind) throw new UserError("a delete entry needs an apiVersion and a kind", source);
  const either = <Field extends keyof typeof metadata>(field: Field) => {
    if (!entry[field] || !metadata[field] || isDeepStrictEqual(entry[field], metadata[field])) {
      return entry[field] || metadata[field];
    }
    throw new UserError(`this entry has two values of ${field}; keep one`, at(...path, "metadata", field));
  };
  const [name, namespace, labels = {}] = [either("name"), either("namespace"), either("labels")];
  const hasLabels = Object.keys(labels).length > 0;
  const narrowing = [["name"], ["metadata", "name"], ...(hasLabels ? [] : [["labels"], ["metadata", "labels"]])];
  if (!hasLabels && !metadata.namespace) narrowing.push(["metadata"]);
  const blank = name ? undefined : narrowing.find((field) => getPath(manifest.value, ...path, ...field) !== undefined);
  if (blank) {
    const all = `every ${formatQuery({ apiVersion, kind, labels })}`;
    const message = `${formatPath(blank)} is empty; fill it in, or remove it to delete ${all}`;
    throw new UserError(message, at(...path, ...blank));
  }
  const query = { apiVersion, kind, namespace: namespace || undefined, ...(name ? { name } : { labels }) };
  return { source, query, wait, propagation: propagationPolicy };
}
