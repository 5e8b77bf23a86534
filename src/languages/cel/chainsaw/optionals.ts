// Values that may be absent. A field or an index of an optional is optional too.

import {
  type CelList,
  CelScalar,
  type CelValue,
  celFunc,
  celList,
  isCelList,
  isCelMap,
  isCelUint,
  listType,
} from "@bufbuild/cel";
import { isReflectMessage } from "@bufbuild/protobuf/reflect";
import { buildMap, find, read } from "../functions/collections.ts";
import { equals } from "../functions/comparisons.ts";
import { method } from "../functions/method.ts";
import { Opaque, opaqueType } from "../functions/opaque.ts";
import { type CelTime, nanosOf } from "../functions/time.ts";
import { celTypeOf } from "../functions/values.ts";
import { spend } from "../limits.ts";

const { BOOL, DYN, STRING } = CelScalar;
const LIST = listType(DYN);
const firstTimestamp = -62_135_596_800n * 1_000_000_000n;

export const optional = opaqueType<CelValue | undefined>("optional_type", (left, right) =>
  left === undefined ? right === undefined : equals(left, right),
);

function findInside(container: CelValue, key: CelValue): CelValue | undefined {
  if (typeof key === "object" && !isCelUint(key)) throw new Error(`${celTypeOf(key)} cannot be a key or an index`);
  const inner = optional.holds(container) ? optional.unwrap(container) : container;
  return inner === undefined ? undefined : find(inner, key);
}

const reading = (isWritten: boolean) => (container: CelValue, key: CelValue) =>
  optional.holds(container) ? optional.wrap(findInside(container, key)) : read(container, key, isWritten);

function isZero(value: CelValue): boolean {
  if (isCelList(value) || isCelMap(value)) return value.size === 0;
  if (value instanceof Uint8Array) return value.length === 0;
  if (isReflectMessage(value) && !(value.message instanceof Opaque)) {
    return nanosOf(value as CelTime) === (value.desc.name === "Timestamp" ? firstTimestamp : 0n);
  }
  return !Number.isNaN(value) && !(isCelUint(value) ? value.value : value);
}

function present(list: CelList): CelList {
  spend(list.size);
  return celList([...list].map(optional.unwrap).filter((item) => item !== undefined));
}

/** An absent value also takes away an earlier one of the same key. */
function buildOptionalMap(pairs: CelList): CelValue {
  let kept: CelValue[][] = [];
  for (const pair of pairs) {
    const [key = null, held = null] = pair as CelList;
    const value = optional.unwrap(held);
    if (value === undefined) kept = kept.filter(([other]) => !equals(key, other));
    else kept.push([key, value]);
  }
  return buildMap(celList(kept.map((pair) => celList(pair))));
}

export const optionalFunctions = [
  celFunc("@field", [DYN, DYN], DYN, reading(true)),
  celFunc("@index", [DYN, DYN], DYN, reading(false)),
  celFunc("@has", [DYN, STRING], BOOL, (container, field) => findInside(container, field) !== undefined),
  celFunc("@optionalIndex", [DYN, DYN], DYN, (container, key) => optional.wrap(findInside(container, key))),
  celFunc("@optionalMap", [LIST], DYN, buildOptionalMap),
  celFunc("optional.of", [DYN], DYN, optional.wrap),
  celFunc("optional.ofNonZeroValue", [DYN], DYN, (value) => optional.wrap(isZero(value) ? undefined : value)),
  celFunc("optional.none", [], DYN, () => optional.wrap(undefined)),
  celFunc("optional.unwrap", [LIST], LIST, present),
  method("unwrapOpt", [LIST], present),
  method("hasValue", [optional.type], (held) => optional.unwrap(held) !== undefined),
  method("value", [optional.type], (held) => {
    const value = optional.unwrap(held);
    if (value === undefined) throw new Error("value() of an optional that has none");
    return value;
  }),
  method("first", [LIST], (list) => optional.wrap(list.get(0))),
  method("last", [LIST], (list) => optional.wrap(list.get(list.size - 1))),
];
