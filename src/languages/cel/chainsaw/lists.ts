// cel-go's sets, and Kubernetes' functions on lists.
import { type CelList, CelScalar, type CelValue, celFunc, celType, celUint, isCelUint, listType } from "@bufbuild/cel";
import { isReflectMessage } from "@bufbuild/protobuf/reflect";
import { compareUtf8 } from "../../jmespath/text.ts";
import { equals } from "../functions/comparisons.ts";
import { method } from "../functions/method.ts";
import { Opaque } from "../functions/opaque.ts";
import { type CelTime, nanosOf, toCelDuration } from "../functions/time.ts";
import { celTypeOf } from "../functions/values.ts";
import { spend, spendOnText } from "../limits.ts";

const { BOOL, DYN } = CelScalar;
const LIST = listType(DYN);

/** Only values of the same family can be ordered. */
function rankOf(value: CelValue): { family: string; key: string | number | bigint } {
  spend(1);
  if (isCelUint(value)) return { family: "number", key: value.value };
  if (typeof value === "number" || typeof value === "bigint") return { family: "number", key: value };
  if (typeof value === "string") return { family: "string", key: value };
  if (typeof value === "boolean") return { family: "bool", key: Number(value) };
  if (value instanceof Uint8Array) return { family: "bytes", key: Buffer.from(value).toString("latin1") };
  if (!isReflectMessage(value) || value.message instanceof Opaque) throw new Error(`${celTypeOf(value)} has no order`);
  return { family: value.desc.name, key: nanosOf(value as CelTime) };
}

/** Kubernetes takes two values that cannot be compared to be in order. */
function isAfter(left: CelValue, right: CelValue): boolean {
  const [a, b] = [rankOf(left), rankOf(right)];
  if (a.family !== b.family) return false;
  if (typeof a.key === "string") spendOnText(a.key.length);
  if (typeof a.key === "string" && typeof b.key === "string") return compareUtf8(a.key, b.key) > 0;
  return typeof a.key === typeof b.key ? a.key > b.key : Number(a.key) > Number(b.key);
}

function extreme(list: CelList, isBetter: (item: CelValue, best: CelValue) => boolean): CelValue {
  const first = list.get(0);
  if (first === undefined) throw new Error("an empty list has no least or greatest item");
  return [...list].reduce((best, item) => (isBetter(item, best) ? item : best), first);
}

function sum(list: CelList): CelValue {
  const first = list.get(0) ?? 0n;
  const type = celType(first).name;
  let whole = 0n;
  let fractional = 0;
  for (const item of list) {
    const { family, key } = rankOf(item);
    if (celType(item).name !== type || typeof key === "string" || (family !== "number" && family !== "Duration")) {
      throw new Error(`sum() needs numbers of one type or durations, not ${celTypeOf(item)}`);
    }
    if (typeof key === "number") fractional += key;
    else whole += key;
    if (whole !== (type === "uint" ? BigInt.asUintN(64, whole) : BigInt.asIntN(64, whole)))
      throw new Error("sum() overflows");
  }
  if (type === "double") return fractional;
  return type === "int" ? whole : type === "uint" ? celUint(whole) : (toCelDuration(whole) as unknown as CelValue);
}

const has = (list: CelList, wanted: CelValue) => [...list].some((item) => equals(wanted, item));
const hasAll = (list: CelList, wanted: CelList) => [...wanted].every((item) => has(list, item));

export const listFunctions = [
  celFunc("sets.contains", [LIST, LIST], BOOL, hasAll),
  celFunc("sets.equivalent", [LIST, LIST], BOOL, (left, right) => hasAll(left, right) && hasAll(right, left)),
  celFunc("sets.intersects", [LIST, LIST], BOOL, (left, right) => [...left].some((item) => has(right, item))),
  method("isSorted", [LIST], (list) => [...list].every((item, i) => !isAfter(list.get(i - 1) ?? item, item))),
  method("sum", [LIST], sum),
  method("min", [LIST], (list) => extreme(list, (item, best) => isAfter(best, item))),
  method("max", [LIST], (list) => extreme(list, isAfter)),
  method("indexOf", [LIST, DYN], (list, wanted) => BigInt([...list].findIndex((item) => equals(item, wanted)))),
  method("lastIndexOf", [LIST, DYN], (list, wanted) => BigInt([...list].findLastIndex((item) => equals(item, wanted)))),
];
