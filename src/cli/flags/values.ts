// Reads the values of flags, as Go's flag libraries do.

import { isIPv4 } from "node:net";
import { InvalidArgumentError } from "commander";
import type { JsonMap } from "../../data/json.ts";
import { setKey } from "../../data/json.ts";
import { mask } from "../../data/masking.ts";
import { parseYamlValue } from "../../languages/yaml/read.ts";
import { sensitiveName } from "../../record/secret-forms.ts";
import { parseDuration } from "../../util/duration.ts";
import { orFail, UserError } from "../../util/errors.ts";

export function parsedBy<T>(parse: (text: string) => T | undefined, expected: string): (text: string) => T {
  return (text) => {
    const value = parse(text);
    if (value === undefined) throw new InvalidArgumentError(`It must be ${expected}.`);
    return value;
  };
}

export const duration = parsedBy(parseDuration, "a duration, such as 500ms, 2s or 10m");
export const wholeNumber = parsedBy(
  (text) => (/^[-+]?\d{1,15}$/.test(text) ? Number(text) : undefined),
  "a whole number",
);
export const numberThat = (fits: (number: number) => boolean, expected: string) =>
  parsedBy((text) => [wholeNumber(text)].find(fits), expected);
export const atLeast = (min: number) => numberThat((number) => number >= min, `at least ${min}`);
export const addressRange = parsedBy(
  (text) => (isIPv4(/^(.*)\/([12]?\d|30)$/.exec(text)?.[1] ?? "") ? text : undefined),
  "a range of IPv4 addresses, such as 10.96.0.0/16",
);
export const append = (text: string, earlier: string[] = []) => [...earlier, text];

export function notBlank(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It cannot be blank.");
  return text;
}

/** One line of CSV, where double quotes protect a comma. */
function commaSeparated(text: string): string[] {
  const fields = text.match(/(?<=^|,)(?:"(?:[^"]|"")*"(?=,|$)|[^,]*)/g) ?? [];
  return fields.map((field) => (/^".*"$/s.test(field) ? field.slice(1, -1).replaceAll('""', '"') : field));
}

/** For a flag that may be repeated, or given a list with commas. */
export function appendList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...(text === "" ? [] : commaSeparated(text))];
}

/** `k=v,k=v`. With a single `=` it is one pair, whose value may hold commas. */
export function splitPairs(text: string): [string, string][] | undefined {
  const isOnePair = text.indexOf("=") === text.lastIndexOf("=");
  const pairs = isOnePair ? [text.replace(/^"+|"+$/g, "")] : commaSeparated(text);
  if (!pairs.every((pair) => pair.includes("="))) return undefined;
  return pairs.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]);
}

export function labelSet(text: string): Record<string, string> {
  const pairs = (text.trim() === "" ? [] : text.split(",")).map((pair) => {
    const [, key, value = ""] = /^\s*([\w./-]+)\s*=\s*([\w.-]*)\s*$/.exec(pair) ?? [];
    if (key === undefined) throw new InvalidArgumentError("It must be labels, such as os=linux,size=small.");
    return [key, value];
  });
  return Object.fromEntries(pairs);
}

/** Its errors are not commander's, which would quote a value that may be a password. */
export function templateVars(text: string, earlier: JsonMap = {}): JsonMap {
  const pairs = splitPairs(text);
  if (!pairs) throw new UserError("--template-var takes name=value, or several of those with commas");
  const vars = { ...earlier };
  for (const [name, value] of pairs) orFail(`--template-var ${name}`, () => setKey(vars, name, parseYamlValue(value)));
  return vars;
}

/** Masks the values of the pairs whose names say that they are secret. */
export function withoutSecrets(text: string): string {
  const pairs = splitPairs(text);
  if (!pairs) return sensitiveName.test(text) ? mask : text;
  if (!pairs.some(([name]) => sensitiveName.test(name))) return text;
  return pairs.map(([name, value]) => `${name}=${sensitiveName.test(name) ? mask : value}`).join(",");
}
