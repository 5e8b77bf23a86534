// A file cut at its `---` lines, into Kubernetes objects and Rego.
import { blankedCode, type Module } from "../../checks/rego/module.ts";
import { getString, isMap, type JsonMap, type JsonPath } from "../../data/json.ts";
import type { ReplaceAnchored } from "../../languages/yaml/context.ts";
import { parseYaml } from "../../languages/yaml/read.ts";
import { normalize } from "../../languages/yaml/split.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { readText } from "../../util/text.ts";

export interface Fragment {
  text: string;
  file: string;
  firstLine: number;
  /** From its first to its last line that is neither blank nor a comment. */
  lines: [from: number, to: number];
  isRego: boolean;
}

export interface WrittenObject {
  value: JsonMap;
  at(...path: JsonPath): Source;
}

const maxFragments = 5000;

const isSeparator = (line: string) => /^---\s*(#.*)?$/.test(line);
const isContent = (line: string) => /^\s*[^\s#]/.test(line);

// Rego starts with a name that no colon follows, except in `:=`. Errors are then reported in the intended language.
const startsLikeRego = (line: string) => /^\s*[A-Za-z_]/.test(line) && !/^\s*[\w./-]+\s*:(?!=)/.test(line);

const testRule = /^\s*(skip|error|fatal|check)\w*\s*(\[|\{|:?=|if\b|contains\b)/m;

export const holdsTestRule = (text: string): boolean => testRule.test(text);

export function readFragments(file: string): Fragment[] {
  return splitFragments(readText(file), file);
}

/** Without those that hold only comments. */
export function splitFragments(text: string, file: string): Fragment[] {
  const lines = normalize(text).split("\n");
  const fragments: Fragment[] = [];
  for (let start = 0, end = 0; start < lines.length; start = ++end) {
    while (end < lines.length && !isSeparator(lines[end] ?? "")) end++;
    const own = lines.slice(start, end);
    const [first, last] = [own.findIndex(isContent), own.findLastIndex(isContent)];
    if (first === -1) continue;
    const firstLine = start + 1;
    if (fragments.length === maxFragments) {
      throw new UserError(`the file holds more than the limit of ${maxFragments} fragments`, { file, line: firstLine });
    }
    fragments.push({
      text: `${own.join("\n")}${end < lines.length ? "\n" : ""}`,
      file,
      firstLine,
      lines: [firstLine + first, firstLine + last],
      isRego: startsLikeRego(own[first] ?? ""),
    });
  }
  return fragments;
}

export const sourceOf = ({ file, lines: [line] }: Fragment): Source => ({ file, line });

function lacksSeparator({ file, firstLine }: Fragment, index: number, what: string): UserError {
  return new UserError(`${what} starts here; put "---" above this line`, { file, line: firstLine + index });
}

export function toModule(fragment: Fragment): Module {
  const { text, file, firstLine } = fragment;
  const object = blankedCode(fragment)
    .split("\n")
    .findIndex((line) => /^(apiVersion|kind):\s/.test(line));
  if (object !== -1 && holdsTestRule(text)) throw lacksSeparator(fragment, object, "an object");
  return {
    text,
    source: { file, line: firstLine },
    whenUnparsable: "this fragment is neither a Kubernetes object nor valid Rego",
  };
}

/** YAML would take a second object's keys in place of the first's, and may take Rego for a key or for nothing. */
function requireOneObject(fragment: Fragment): void {
  const seen = new Set<string>();
  let hasEnded = false;
  for (const [i, line] of fragment.text.split("\n").entries()) {
    const key = /^(apiVersion|kind|metadata|\$apply|\$check)\s*:/.exec(line)?.[1] ?? "";
    if (key.startsWith("$") && seen.has(key)) {
      throw new UserError(`an object has one ${key}; join the two`, {
        file: fragment.file,
        line: fragment.firstLine + i,
      });
    }
    if (seen.has(key) || (hasEnded && isContent(line))) throw lacksSeparator(fragment, i, "another fragment");
    if (/^\S/.test(line) && (holdsTestRule(line) || /^import\s+\w/.test(line)))
      throw lacksSeparator(fragment, i, "Rego");
    if (key) seen.add(key);
    hasEnded ||= /^\.\.\.(\s|$)/.test(line);
  }
}

/** Gives nothing for an empty map. */
export function readObject(
  fragment: Fragment,

  replaceAnchored?: ReplaceAnchored,
): WrittenObject | undefined {
  const { text, file, firstLine } = fragment;
  const sourceLine = (line: number) => firstLine + line - 1;
  requireOneObject(fragment);
  const [document] = parseYaml(text, file, { sourceLine, replaceAnchored });
  const { value = {} } = document ?? {};
  if (!isMap(value)) throw new UserError("this fragment is neither a Kubernetes object nor Rego", sourceOf(fragment));
  if (!document || Object.keys(value).length === 0) return undefined;
  for (const key of ["apiVersion", "kind"]) {
    if (getString(value, key)) continue;
    const misspelt = Object.keys(value).find((other) => other !== key && didYouMean(other, [key]));
    const hint = misspelt ? `; did you mean "${key}" for "${misspelt}"?` : "";
    throw new UserError(`this YAML is not a Kubernetes object, since it has no ${key}${hint}`, sourceOf(fragment));
  }
  return { value, at: (...path) => document.sourceOf(path) };
}
