// Chainsaw's own documents, and their parts, each of which knows where it is written.
import type * as z from "zod";
import { formatPath, getString, type Json, type JsonPath } from "../../data/json.ts";
import { readYamlFile, type YamlDocument } from "../../languages/yaml/read.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { readFields } from "../common/fields.ts";
import { isOnlyForTry } from "./schema.ts";

export interface Part<Fields> {
  fields: Fields;
  at(...path: JsonPath): Source;
}

export const firstVersion = "chainsaw.kyverno.io/v1alpha1";

/** As in Chainsaw, a key may not come twice: a second `try` would silently replace the first. */
export const readDocuments = (file: string) => readYamlFile(file, { uniqueKeys: true });

export function decode<Fields>(
  document: YamlDocument,
  schema: z.ZodType<Fields>,
  kind: string,
  apiVersion = firstVersion,
): Part<Fields> {
  const { value, sourceOf } = document;
  const [foundKind = "document", foundVersion = "no apiVersion"] = ["kind", "apiVersion"].map((key) =>
    getString(value, key),
  );
  if (foundKind !== kind || foundVersion !== apiVersion) {
    const source = sourceOf([foundKind === kind ? "apiVersion" : "kind"]);
    throw new UserError(
      `this is a ${foundKind} of ${foundVersion}, where a ${kind} of ${apiVersion} is needed`,
      source,
    );
  }
  const onUnknown = (path: JsonPath, known: string[]) => {
    const key = String(path.at(-1));
    const holder = path.length > 1 ? `${formatPath(path.slice(0, -1))} of a ${kind}` : `a ${kind}`;
    const hint = known.includes("sleep") && isOnlyForTry(key) ? "; it is allowed only in try" : didYouMean(key, known);
    throw new UserError(`${holder} has no field ${JSON.stringify(key)}${hint}`, sourceOf(path));
  };
  return { fields: readFields(document, schema, { onUnknown }), at: (...path) => sourceOf(path) };
}

export function fieldOf<Fields, Key extends keyof Fields & string>(
  { fields, at }: Part<Fields>,
  key: Key,
): Part<Fields[Key]> {
  return { fields: fields[key], at: (...path) => at(key, ...path) };
}

/** Nothing if it is absent. */
export function given<Fields>({ fields, at }: Part<Fields | undefined>): Part<Fields> | undefined {
  return fields === undefined ? undefined : { fields, at };
}

export function itemsOf<Item>(list: Part<Item[] | undefined> | undefined): Part<Item>[] {
  return (list?.fields ?? []).map((fields, i) => ({ fields, at: (...path) => (list as Part<unknown>).at(i, ...path) }));
}

/** A value that no schema describes, such as a manifest or a tree. */
export function asWritten({ fields, at }: Part<unknown>): YamlDocument {
  return { value: (fields ?? null) as Json, sourceOf: (path) => at(...path) };
}
