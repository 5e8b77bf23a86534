// Which rules are tests, and what their values mean.

import { getString, isMap, type Json, parseJson, stringifyJson } from "../../data/json.ts";
import { attempt } from "../../util/errors.ts";
import { type Severity, severities } from "./builtins.ts";
import type { RegoRule } from "./outline.ts";

export interface RuleResult {
  /** Missing for a `check` rule's value that does not say. */
  severity?: Severity;
  message: string;
}

const severityByPrefix: Record<string, Severity | undefined> = {
  skip: "Skip",
  error: "Error",
  fatal: "Fatal",
  check: undefined,
};

export const testPrefixes = Object.keys(severityByPrefix);

const prefixOf = (name: string) => testPrefixes.find((prefix) => name === prefix || name.startsWith(`${prefix}_`));

export const isTestName = (name: string): boolean => prefixOf(name) !== undefined;

export const isTest = ({ name, isFunction }: RegoRule): boolean => isTestName(name) && !isFunction;

export const severityOf = (name: string): Severity | undefined => severityByPrefix[prefixOf(name) ?? "check"];

/** Whether it is `false`, or has that for a key, which gives no result. */
export const holdsFalse = (value: Json | undefined): boolean =>
  value === false || (isMap(value) && Object.values(value).includes(false));

/** `value` is missing if the rule is undefined. */
export function ruleResults(
  { name, isKeyed }: Pick<RegoRule, "name" | "isKeyed">,
  value: Json | undefined,
): RuleResult[] {
  return itemsOf(value, isKeyed).map((item) => toResult(item, severityOf(name)));
}

function itemsOf(value: Json | undefined, isKeyed: boolean): Json[] {
  // So that `default error := false` does not always fire.
  if (value === undefined || value === false) return [];
  if (Array.isArray(value)) return value;
  if (!isKeyed || !isMap(value) || statedSeverity(value)) return [value];
  // In Rego v1, `error[x] if …` is an object whose keys are what v0 would have put in a set.
  return Object.entries(value).flatMap(([key, inner]) => (inner === true ? [fromKey(key)] : itemsOf(inner, false)));
}

/** opa writes a key that is not a string as JSON. */
function fromKey(key: string): Json {
  return (/^[[{]/.test(key) && attempt(() => parseJson(key))) || key;
}

const statedSeverity = (item: Json) => severities.find((severity) => severity === getString(item, "result"));

function toResult(item: Json, severity: Severity | undefined): RuleResult {
  if (typeof item === "boolean") return { severity, message: "" };
  if (typeof item === "string") return { severity, message: item };
  if (Array.isArray(item) && item.every((line) => typeof line === "string")) {
    return { severity, message: item.join("\n") };
  }
  const stated = statedSeverity(item);
  const isBare = stated !== undefined && isMap(item) && item.msg === undefined;
  return { severity: stated ?? severity, message: getString(item, "msg") ?? (isBare ? "" : stringifyJson(item)) };
}
