// A file cut at its `---` lines, into Kubernetes objects and Rego.
import type { Module } from "../../checks/rego/module.ts";
import { type Source, UserError, type Warn } from "../../data/errors.ts";
import { getString, isMap, type JsonMap, type JsonPath } from "../../data/json.ts";
import { didYouMean } from "../../data/spelling.ts";
import { readText } from "../../data/text.ts";
import type { ReplaceAnchored } from "../../data/yaml/context.ts";
import { parseYaml } from "../../data/yaml/read.ts";
import { normalize } from "../../data/yaml/split.ts";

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

const mostFragments = 5000;

const isSeparator = (line: string) => /^---(\s*|\s+#.*)$/.test(line);
const isContent = (line: string) => /^\s*[^\s#]/.test(line);

// Rego starts with a name that no colon follows, unless as `:=`. So a mistake is told in the language that was meant.
const startsLikeRego = (line: string) => /^\s*[A-Za-z_]/.test(line) && !/^\s*[\w./-]+\s*:(?!=)/.test(line);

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
    if (fragments.length === mostFragments) {
      throw new UserError(`the file holds more than the limit of ${mostFragments} fragments`, {
        file,
        line: firstLine,
      });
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

export function toModule({ text, file, firstLine }: Fragment): Module {
  return {
    text,
    source: { file, line: firstLine },
    whenUnparsable: "this fragment is neither a Kubernetes object nor valid Rego",
  };
}

/** Gives nothing for an empty map. */
export function readObject(
  fragment: Fragment,
  _warn: Warn,
  replaceAnchored?: ReplaceAnchored,
): WrittenObject | undefined {
  const { text, file, firstLine } = fragment;
  const sourceLine = (line: number) => firstLine + line - 1;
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
