// What the cases have tried of one version of one kind.

import { isDeepStrictEqual } from "node:util";
import { isMap, type Json } from "../data/json.ts";
import type { FieldRead } from "../plan/checks.ts";
import type { KindCoverage } from "../record/coverage.ts";
import { type Field, fieldsUnder, items, occurrences } from "./fields.ts";
import type { Write } from "./writes.ts";

interface SpecField extends Field {
  tried: Set<"set" | "changed" | "removed">;
  triedValues: Set<Json>;
}

export class Tally {
  readonly #spec: SpecField[];
  readonly #status: Field[];
  readonly #asserted = new Set<Field>();

  constructor(
    readonly apiVersion: string,
    readonly kind: string,
    schema: Json | undefined,
  ) {
    this.#spec = fieldsUnder(schema, "spec").map((field) => ({ ...field, tried: new Set(), triedValues: new Set() }));
    this.#status = fieldsUnder(schema, "status");
  }

  addWrite({ before, after, wrote, dropped }: Write): void {
    for (const field of this.#spec) {
      const [old, now] = [occurrences(before, field), occurrences(after, field)];
      const isAmong = (list: typeof old, value: Json) => list.some((other) => isDeepStrictEqual(other.value, value));
      const written = now.filter((one) => wrote(one, field));
      for (const { value } of written) {
        field.tried.add("set");
        const parts = Array.isArray(value) ? value : isMap(value) ? Object.values(value) : [value];
        for (const part of parts) if (field.enum.includes(part)) field.triedValues.add(part);
      }
      // In a list, a new item beside the old ones is no change.
      const lost = old.filter(({ value }) => !isAmong(now, value));
      if (written.some(({ value }) => !isAmong(old, value)) && lost.length > 0) field.tried.add("changed");
      if (now.length < old.length && lost.some(dropped)) field.tried.add("removed");
    }
  }

  addRead({ path, expression }: FieldRead): void {
    const words = new Set(expression?.match(/[\w-]+/g));
    for (const field of this.#status) if (isRead(field.keys, path, words)) this.#asserted.add(field);
  }

  result(): KindCoverage {
    const spec = this.#spec.map(({ path, tried, triedValues, ...field }) => ({
      path,
      set: tried.has("set"),
      changed: field.isImmutable ? undefined : tried.has("changed"),
      removed: field.canBeAbsent ? tried.has("removed") : undefined,
      values:
        field.enum.length > 0
          ? field.enum.map((value) => ({ value: String(value), set: triedValues.has(value) }))
          : undefined,
    }));
    const status = this.#status.map((field) => ({ path: field.path, asserted: this.#asserted.has(field) }));
    return { apiVersion: this.apiVersion, kind: this.kind, spec, status };
  }
}

/** Whether the path leads to the field or into it. Where it stops short, an expression must name the rest. */
function isRead([key, ...keys]: Field["keys"], path: FieldRead["path"], words: Set<string>): boolean {
  if (key === undefined) return true;
  const [step, ...steps] = path;
  if (step === undefined) return (typeof key !== "string" || words.has(key)) && isRead(keys, [], words);
  if (key === items) return isRead(keys, typeof step === "number" ? steps : path, words);
  return (typeof key !== "string" || key === step) && isRead(keys, steps, words);
}
