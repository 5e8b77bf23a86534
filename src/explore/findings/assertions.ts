import type { Json, JsonMap, JsonPath } from "../../data/json.ts";
import { getKey, getList, getMap, isMap, stringifyJson } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { overlap } from "../../diagnose/evidence.ts";
import type { ExpectedState } from "../state/expectation.ts";
import type { Segment } from "../state/fields.ts";
import { formatSegments, hasPlaceholder } from "../state/fields.ts";
import type { Judged } from "../state/oracles.ts";
import { isStatus } from "../state/oracles.ts";
import type { ObjectState } from "../state/outcome.ts";

// Differences as the checks of an ordinary step. Only what differed is asserted, so that any fix passes.

export interface Assertions {
  /** Fields of a TestAssert. */
  testAssert: JsonMap;
  /** Partial objects that must match, and that must not. */
  expected: JsonMap[];
  forbidden: JsonMap[];
}

const maxAsserted = 5;
const absent = { $absent: true };

export const referenceTo = ({ apiVersion, kind, name = "", namespace }: Query): JsonMap => ({
  ...{ apiVersion, kind, name },
  ...(namespace && { namespace }),
});

export function stubOf({ query: { apiVersion, kind, name, namespace }, hasGeneratedName }: ObjectState): JsonMap {
  const metadata = { ...(name && !hasGeneratedName && { name }), ...(namespace && { namespace }) };
  return { apiVersion, kind, ...(Object.keys(metadata).length > 0 && { metadata }) };
}

/** `isSafe` says whether a text may be written to a file. */
export function assertionsOf(
  differences: Judged[],
  expected: ExpectedState | undefined,
  isSafe: (text: string) => boolean,
): Assertions {
  const result: Assertions = { testAssert: {}, expected: [], forbidden: [] };
  const push = (field: string, item: Json) => {
    const list = getList(result.testAssert, field);
    if (!list.includes(item)) result.testAssert[field] = [...list, item];
  };
  const [first] = differences;
  // `settled` fails on these by itself. What else differs only follows from them, and a fix may well change it.
  if (differences.some(({ type }) => type === "refused" || type === "breakdown")) return result;
  const isPlain = (value: Json) => !hasPlaceholder(stringifyJson(value)) && isSafe(stringifyJson(value));
  const counting = differences
    .filter((one) => !one.arguable || first?.arguable)
    .filter(({ object }) => isPlain(object.query.name ?? ""));
  for (const one of counting.slice(0, maxAsserted)) {
    const { query, hasGeneratedName } = one.object;
    const stub = stubOf(one.object);
    if (one.type === "count" || ((one.type === "extra" || one.type === "missing") && hasGeneratedName)) {
      // One TestAssert has one count.
      if (one !== first) continue;
      return countOf(one, expected);
    }
    if (one.type === "missing") result.expected.push(stub);
    else if (one.type === "extra") result.forbidden.push(stub);
    else if ((one.type === "deleted" || one.type === "kept") && !hasGeneratedName)
      push(one.type === "kept" ? "replaced" : "survives", referenceTo(query));
    else if (one.type === "field") {
      const { path = [] } = one.expected ?? one.actual ?? {};
      const lists = path.flatMap((segment, i) =>
        typeof segment === "string"
          ? []
          : path
              .slice(0, i)
              .filter((key) => typeof key === "string")
              .join("."),
      );
      if (!isPlain(formatSegments(path))) continue;
      const wanted =
        one.expected && !one.varies && isPlain(one.expected.value) && one.path !== "status.observedGeneration";
      if (one.expected && !wanted) {
        const check =
          lists.length === 0 && !hasGeneratedName
            ? expressionOf(one, `object${getList(result.testAssert, "resourceRefs").length}`)
            : undefined;
        if (!check) continue;
        push("resourceRefs", { ...referenceTo(query), ref: check.ref });
        push("assertAll", { celExpr: check.celExpr });
        continue;
      }
      for (const list of lists) push("unordered", list);
      const model = expected?.objects.get(one.key);
      const item = firstExtraItem(path, model);
      const stale = one.actual && !isStatus(one) && isPlain(one.actual.value) ? one.actual : undefined;
      if (one.expected) result.expected.push(withField(stub, path, one.expected.value));
      else if (item < 0 && !stale) result.expected.push(withField(stub, upToAbsent(path, model), absent));
      else {
        // Not `$absent` for its whole map, where a fix may well keep a key of its own.
        result.forbidden.push(
          item >= 0 ? withField(stub, path.slice(0, item + 1), {}) : withField(stub, path, stale?.value ?? null),
        );
        result.expected.push(stub);
      }
    }
  }
  const distinct = (objects: JsonMap[]) => [
    ...new Map(objects.map((object) => [stringifyJson(object), object])).values(),
  ];
  return { ...result, expected: distinct(result.expected), forbidden: distinct(result.forbidden) };
}

const hasFieldsIn = (object: ObjectState | undefined, path: Segment[]) =>
  [...(object?.fields.keys() ?? [])].some((other) => overlap(other, formatSegments(path)));

/** Where the path enters a list item that should not be there at all. */
const firstExtraItem = (path: Segment[], expected?: ObjectState) =>
  path.findIndex((segment, i) => typeof segment !== "string" && !hasFieldsIn(expected, path.slice(0, i + 1)));

/** `$absent` inside a map needs that map to be there. */
function upToAbsent(path: Segment[], expected?: ObjectState): Segment[] {
  return path.slice(
    0,
    path.findIndex((_segment, i) => i > 0 && !hasFieldsIn(expected, path.slice(0, i + 1))) + 1 || undefined,
  );
}

function withField(stub: JsonMap, path: Segment[], value: Json): JsonMap {
  const nest = (keys: JsonPath, inner: Json): Json => keys.reduceRight((all: Json, key) => ({ [key]: all }), inner);
  const part = path.reduceRight(
    (inner: Json, segment) =>
      typeof segment === "string" ? { [segment]: inner } : [merge(nest(segment.by, segment.is), inner)],
    value,
  );
  return getMap(merge(stub, part));
}

function merge(a: Json | undefined, b: Json): Json {
  if (!isMap(a) || !isMap(b)) return b;
  return { ...a, ...Object.fromEntries(Object.entries(b).map(([key, value]) => [key, merge(getKey(a, key), value)])) };
}

/** For a value that a file cannot state. */
function expressionOf({ path, expected, actual }: Judged & { type: "field" }, ref: string) {
  if (path === "status.observedGeneration")
    return { ref, celExpr: `${ref}.status.observedGeneration == ${ref}.metadata.generation` };
  if (actual || !expected) return undefined;
  const keys = expected.path.map((key) => JSON.stringify(key));
  const holder = `${ref}${keys
    .slice(0, -1)
    .map((key) => `[${key}]`)
    .join("")}`;
  return { ref, celExpr: `${keys.at(-1)} in ${holder}` };
}

/** Of the objects whose names start alike, or else of the whole kind. */
function countOf({ type, object }: Judged, expected?: ExpectedState): Assertions {
  const { apiVersion, kind, name = "" } = object.query;
  const isByName = type !== "count" && !object.isDerived;
  const named = [...(expected?.objects.values() ?? [])].filter(
    ({ query }) => query.kind === kind && (!isByName || query.name === name),
  );
  // Kubernetes puts one of each of these in every namespace.
  const others = (expected?.unnamed.get(kind) ?? 0) + Number(kind === "ConfigMap" || kind === "ServiceAccount");
  const stub = { apiVersion, kind, ...(isByName && { metadata: { generateName: name.slice(0, -1) } }) };
  return { testAssert: { count: named.length + (isByName ? 0 : others) }, expected: [stub], forbidden: [] };
}
