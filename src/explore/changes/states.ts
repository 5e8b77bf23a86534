// A change as two whole objects.
import { getPath, isMap, type Json, type JsonMap, type JsonPath, setKey } from "../../data/json.ts";
import type { Change } from "./change.ts";

/** No parent is made for a property that is absent, so a state is the sample itself wherever it can be. */
export function statesOf(sample: JsonMap, { path, from, to, context }: Change): { from: JsonMap; to: JsonMap } {
  const stateWith = (value: Json | undefined) => {
    const state = structuredClone(sample);
    for (const entry of context) put(state, entry.path, entry.value);
    if (value === undefined) remove(state, path);
    else put(state, path, value);
    return state;
  };
  return { from: stateWith(from), to: stateWith(to) };
}

function put(root: JsonMap, path: JsonPath, value: Json): void {
  let parent: JsonMap | Json[] = root;
  for (const [i, key] of path.entries()) {
    const empty = typeof path[i + 1] === "number" ? [] : {};
    const old: Json | undefined = getPath(parent, key);
    const inner: Json = i === path.length - 1 ? structuredClone(value) : typeof old === "object" && old ? old : empty;
    if (Array.isArray(parent)) parent[Number(key)] = inner;
    else setKey(parent, String(key), inner);
    parent = inner as JsonMap | Json[];
  }
}

function remove(root: JsonMap, path: JsonPath): void {
  const parent = getPath(root, ...path.slice(0, -1));
  const key = path.at(-1) as string | number;
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else if (isMap(parent) && parent[key] !== null) delete parent[key];
}
