// YAML as kubectl reads it. docs/reference/yaml.md says where that differs from YAML 1.2.

import type { Json, JsonPath } from "../../data/json.ts";
import { attempt, type Source, UserError } from "../../util/errors.ts";
import { readText } from "../../util/text.ts";
import { type Built, build } from "./build.ts";
import type { ReplaceAnchored, YamlContext } from "./context.ts";
import {
  maxDepth,
  maxDocumentCharacters,
  maxDocuments,
  maxValues,
  tooLong,
  tooManyDocuments,
  tooManyValues,
  Usage,
} from "./limits.ts";
import { lineAt } from "./lines.ts";
import { normalize, splitDocuments } from "./split.ts";
import { parseSyntax } from "./syntax.ts";

export interface YamlDocument {
  value: Json;
  /**
   * The line of the key or list item at the path, or of its nearest ancestor that exists. `[]` gives the first line
   * of content. A path through an alias or a merge gives the place where the text is written.
   */
  sourceOf(path: JsonPath): Source;
}

export interface YamlOptions {
  /** Maps a line of the text, such as a rendered template, to a line of the file. */
  sourceLine?: (line: number) => number;
  /** Drops what Go's readers drop, such as the first value of a repeated key. Otherwise that is an error. */
  lenient?: boolean;
  /** A key that is written twice is an error, even if nothing is lost. */
  uniqueKeys?: boolean;
  replaceAnchored?: ReplaceAnchored;
}

export function readYamlFile(path: string, options?: YamlOptions): YamlDocument[] {
  return parseYaml(readText(path), path, options);
}

/** The documents of a file, without those that are empty or null. */
export function parseYaml(text: string, file: string, options: YamlOptions = {}): YamlDocument[] {
  const { sourceLine, replaceAnchored } = options;
  const usage = new Usage();
  const documents: YamlDocument[] = [];
  const fileLine = sourceLine ?? ((line: number) => line);
  for (const { separator, body, firstLine } of splitDocuments(normalize(text))) {
    const at = (line: number) => ({ file, line: fileLine(firstLine + line) });
    if (/^\s*[^\s#]/.test(separator)) {
      throw new UserError('only a comment may follow "---" on its line; start the document on the next line', at(0));
    }
    const { value, lineOf, isJson } = readDocument(body, { ...fileContext(usage, at, options), replaceAnchored });
    const sourceOf = (path: JsonPath) => at(lineOf(path));
    // Finding a line means parsing the JSON again as YAML, so that is done only on demand.
    const onDemand = (path: JsonPath) => ({
      file,
      get line() {
        return sourceOf(path).line;
      },
    });
    if (value !== null) documents.push({ value, sourceOf: isJson ? onDemand : sourceOf });
  }
  return documents;
}

/** A value as kuttl reads a `--template-var`: `yes` is text, a date becomes a timestamp, every number is a double. */
export function parseYamlValue(text: string): Json {
  const context: YamlContext = {
    usage: new Usage(),
    error: (message) => new UserError(message),
    lineName: (line) => `line ${line + 1}`,
    onDuplicateKey(key) {
      throw new UserError(`the key ${JSON.stringify(key)} appears twice`);
    },
    onIgnoredText() {
      throw new UserError("invalid YAML: there is more text after the value");
    },
  };
  return build(parseSyntax(normalize(text), context), "v3", context).value;
}

function readDocument(text: string, context: YamlContext): Built & { isJson?: boolean } {
  if (++context.usage.documents > maxDocuments) throw context.error(tooManyDocuments, 0);
  if (text.length > maxDocumentCharacters) throw context.error(tooLong, 0);
  const value = tryJson(text, context.usage);
  if (value === undefined) return readAsYaml(text, context);
  if (context.usage.values > maxValues) throw context.error(tooManyValues, 0);
  let located: Built | undefined;
  const lineOf = (path: JsonPath) => {
    if (path.length === 0 || !text.trim().includes("\n")) return lineAt(text, text.indexOf("{"));
    // A fresh `Usage`, so that the file's limits cannot fail a lookup after it has loaded.
    located ??= readAsYaml(text, { ...context, usage: new Usage() });
    return located.lineOf(path);
  };
  return { value, lineOf, isJson: true };
}

function readAsYaml(text: string, context: YamlContext): Built {
  return build(parseSyntax(text, context), "v2", context);
}

function fileContext(usage: Usage, at: (line: number) => Source, { lenient, uniqueKeys }: YamlOptions): YamlContext {
  const refuse = (message: string, line: number) => {
    if (!lenient) throw new UserError(message, at(line));
  };
  const lineName = (line: number) => `line ${at(line).line}`;
  return {
    usage,
    lineName,
    error: (message, line) => new UserError(message, at(line)),
    onDuplicateKey(key, line, firstLine, isLossless) {
      if (isLossless && !uniqueKeys) return;
      const startsObject = key === "apiVersion" || key === "kind" || key === "metadata";
      const advice = startsObject ? 'put "---" above the second object' : "keep one of the two";
      refuse(`the key ${JSON.stringify(key)} is also on ${lineName(firstLine)}; ${advice}`, line);
    },
    onNoBreakSpace(line) {
      refuse("a no-break space here is read as text, and not as a space; type a plain one, or use quotes", line);
    },
    onIgnoredText(line) {
      const advice = 'indent it like the first line of the document, or put "---" above it';
      refuse(`invalid YAML: this line is past the end of its document; ${advice}`, line);
    },
  };
}

// Generated suites are JSON in .yaml files, and the engine's own parser reads that several times faster.

/** The value of a JSON object, unless reading it as YAML might give another value, a warning or a refusal. */
function tryJson(text: string, usage: Usage): Json | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const value = attempt((): Json => JSON.parse(text));
  if (value === undefined) return undefined;
  // Every key ends in `":`, so equal counts prove that no key was lost as a duplicate.
  const counted = { values: 0 };
  if (countKeys(value, 0, counted) !== text.match(/"\s*:/g)?.length) return undefined;
  usage.values += counted.values;
  return value;
}

/** NaN if the value is too deep, or holds a number that `JSON.parse` reads differently from Kubernetes. */
function countKeys(value: Json, depth: number, counted: { values: number }): number {
  counted.values++;
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER || Object.is(value, -0) ? Number.NaN : 0;
  }
  if (typeof value !== "object" || value === null) return 0;
  if (depth >= maxDepth) return Number.NaN;
  const items = Array.isArray(value) ? value : Object.values(value);
  let count = items === value ? 0 : items.length;
  for (const item of items) count += countKeys(item, depth + 1, counted);
  return count;
}
