// Showing values in a failure, without any that is or comes from a Secret's data.
import type { Json } from "../../data/json.ts";
import { isSecret } from "../../data/objects.ts";
import { formatValue, hidden, lastApplied } from "../../data/values.ts";
import { Handle } from "../../languages/jmespath/run.ts";
import { wellFormed } from "../../languages/jmespath/text.ts";
import { ExpressionRef, JpStruct, type JpValue, Named } from "../../languages/jmespath/values.ts";
import type { Bound } from "./bindings.ts";

/** More than a failure prints. An expression can make a value far larger than any object. */
const maxPartsShown = 2000;

function isSecretPart(container: JpValue, key: string | number): boolean {
  if (!(container instanceof Map)) return false;
  const text = (name: string) => {
    const value = container.get(name);
    return typeof value === "string" ? value : "";
  };
  // Only its text tells which kind of object this annotation belongs to.
  if (key === lastApplied) return /"kind":\s*"Secret"/.test(text(key));
  if (key !== "data" && key !== "stringData") return false;
  return isSecret({ apiVersion: text("apiVersion"), kind: text("kind") });
}

/** A field or an item, which is secret if its container is. Undefined if it is absent. */
export function partOf(container: Bound | undefined, key: string | number): Bound | undefined {
  if (!container) return undefined;
  const value = childOf(container.value, key);
  return value === undefined ? undefined : new BoundChild(value, container, key);
}

export class BoundChild implements Bound {
  constructor(
    readonly value: JpValue,
    readonly container: Bound,
    readonly key: string | number,
  ) {}

  get isSecret(): boolean {
    return isSecretPart(this.container.value, this.key) || this.container.isSecret;
  }
}

function childOf(value: JpValue, key: string | number): JpValue | undefined {
  if (typeof key === "number") return Array.isArray(value) ? value.at(key) : undefined;
  if (value instanceof JpStruct && !(value instanceof Handle)) return value.field(key) ?? undefined;
  return value instanceof Map ? value.get(key) : undefined;
}

export function holdsSecret(bound: Bound | undefined): boolean {
  if (!bound) return false;
  if (bound.isSecret) return true;
  const containers = new Set([bound.value]);
  for (const value of containers) {
    if (!(value instanceof Map || Array.isArray(value))) continue;
    for (const [key, item] of value.entries()) {
      if (isSecretPart(value, key)) return true;
      if (typeof item === "object") containers.add(item);
    }
  }
  return false;
}

export function showBound(bound: Bound | undefined): string {
  return bound?.isSecret ? hidden : formatValue(bound && toDisplayJson(bound.value, { left: maxPartsShown }));
}

export function toDisplayJson(value: JpValue, budget = { left: maxPartsShown }): Json {
  budget.left--;
  if (typeof value === "string") return wellFormed(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Named) return value.value;
  if (value instanceof ExpressionRef) return "&…";
  const shown: [string | number, Json][] = [];
  for (const [key, item] of value instanceof JpStruct ? Object.entries(value.fields) : value.entries()) {
    if (budget.left <= 0) break;
    shown.push([key, isSecretPart(value, key) ? hidden : toDisplayJson(item, budget)]);
  }
  return Array.isArray(value) ? shown.map(([, item]) => item) : Object.fromEntries(shown);
}
