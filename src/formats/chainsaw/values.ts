// `$values`: files merged in order, then assignments in the syntax of Helm's --set.

import { getKey, getMap, isMap, type Json, type JsonMap, setKey } from "../../data/json.ts";
import { parseYaml, readYamlFile } from "../../languages/yaml/read.ts";
import { UserError } from "../../util/errors.ts";
import { readStandardInput } from "../../util/text.ts";

// Helm's own limits.
const highestIndex = 65_536;
const maxLevels = 30;

export async function readValues(files: string[]): Promise<JsonMap> {
  const values: JsonMap = {};
  for (const file of files) {
    const documents = file.trim() === "-" ? parseYaml(readStandardInput(), "stdin") : readYamlFile(file);
    for (const { value, sourceOf } of documents) {
      if (!isMap(value)) throw new UserError("values must be a map", sourceOf([]));
      mergeInto(values, value);
    }
  }
  return values;
}

function mergeInto(base: JsonMap, more: JsonMap): void {
  for (const [key, value] of Object.entries(more)) {
    // Always a copy, since an alias may have put one map in two places.
    setKey(base, key, isMap(value) ? getMap(base, key) : structuredClone(value));
    if (isMap(value)) mergeInto(getMap(base, key), value);
  }
}

const assignment = /((?:\\.|[^\\=,])+)=(?:\{((?:\\.|[^\\}])*)\}|((?:\\.|[^\\,])*))(?:,|$)/gsy;
const unescaped = (text: string) => text.replace(/\\(.)/gs, "$1");

/** No message quotes a value, which may be a password. */
export function assign(values: JsonMap, text: string, flag: "--set" | "--set-string"): void {
  const found = [...text.matchAll(assignment)];
  if (found.reduce((length, [whole]) => length + whole.length, 0) < text.length) {
    throw new UserError(`${flag} takes name=value, or several of those with commas`);
  }
  const read = (written: string) => (flag === "--set" ? typed(unescaped(written)) : unescaped(written));
  for (const [, key = "", list, single = ""] of found) {
    const items =
      list === undefined
        ? undefined
        : [...`${list},`.matchAll(/((?:\\.|[^\\,])*),/gs)].map(([, item = ""]) => read(item));
    put(values, pathOf(key, flag), items ?? read(single));
  }
}

function typed(text: string): Json {
  if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  const isInteger = /^(0|[1-9]\d*|[-+]\d+)$/.test(text) && BigInt.asIntN(64, BigInt(text)) === BigInt(text);
  return isInteger ? BigInt(text) : text;
}

function pathOf(key: string, flag: string): (string | number)[] {
  const parts = [...key.matchAll(/(?:^|(?!^)\.)((?:\\.|[^\\.[])+)|(?!^)\[(\d+)\]/gsy)];
  const path = parts.map(([, name, index]) => (name === undefined ? Number(index) : unescaped(name)));
  const isWhole = parts.map(([whole]) => whole).join("") === key;
  if (isWhole && path.length <= maxLevels && path.every((part) => typeof part === "string" || part <= highestIndex))
    return path;
  throw new UserError(`${flag} cannot set ${JSON.stringify(key)}; a name looks like image.tag or ports[0].name`);
}

function put(container: Json | undefined, [key, ...rest]: (string | number)[], value: Json): Json {
  if (key === undefined) return value;
  if (typeof key === "string") {
    const map = getMap(container);
    setKey(map, key, put(getKey(map, key), rest, value));
    return map;
  }
  const list = Array.isArray(container) ? container : [];
  while (list.length <= key) list.push(null);
  list[key] = put(list[key], rest, value);
  return list;
}
