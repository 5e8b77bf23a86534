// A change in a few words, on one line.
import { formatPath, getKey, isMap, type Json, type JsonMap } from "../../data/json.ts";
import type { Change } from "./change.ts";
import { isSame } from "./schema.ts";

export function describeChange({ path, from, to }: Change): string {
  const where = formatPath(path);
  if (to === undefined) return `remove ${where}`;
  if (from === undefined) return `set ${where} to ${flow(to)}`;
  const [before, after] = [without(from, to), without(to, from)];
  if (isEmpty(before) && !isEmpty(after)) return `add ${flow(after)} to ${where}`;
  if (isEmpty(after) && !isEmpty(before)) return `remove ${flow(before)} from ${where}`;
  return isEmpty(before)
    ? `change ${where} from ${flow(from)} to ${flow(to)}`
    : `change ${where} from ${flow(before)} to ${flow(after)}`;
}

const isEmpty = (value: Json) => typeof value === "object" && value !== null && Object.keys(value).length === 0;

/** The parts that the other lacks, so that a small change to a large value stays short. */
function without(value: Json, other: Json | undefined): Json {
  if (Array.isArray(value) && Array.isArray(other)) return value.filter((item, i) => !isSame(item, other[i]));
  if (!isMap(value) || !isMap(other)) return value;
  const entries = Object.entries(value).flatMap(([key, inner]): [string, Json][] => {
    const theirs = getKey(other, key);
    const rest = without(inner, theirs);
    return isSame(inner, theirs) || (isEmpty(rest) && rest !== inner) ? [] : [[key, rest]];
  });
  return Object.fromEntries(entries) as JsonMap;
}

function flow(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (isMap(value)) {
    const entries = Object.entries(value).map(([key, inner]) => `${flow(key)}: ${flow(inner)}`);
    return `{${entries.join(", ")}}`;
  }
  if (typeof value !== "string") return String(value);
  const isPlain = /^[\w/][\w./:@%-]*$/.test(value) && !/^(true|false|null|\d+(\.\d+)?)$/.test(value);
  return isPlain ? value : JSON.stringify(value);
}
