// `"%s has %d".format([name, count])`.
import { type CelList, type CelValue, isCelList, isCelMap, isCelType, isCelUint } from "@bufbuild/cel";
import { isReflectMessage } from "@bufbuild/protobuf/reflect";
import { compareUtf8, formatFloat, formatPlainFloat, fromBytes, toBytes } from "../../jmespath/text.ts";
import { type CelTime, formatCelDuration, formatTimestamp } from "../functions/time.ts";
import { celTypeOf, Opaque } from "../functions/values.ts";
import { spend, spendOnText } from "../limits.ts";

const maxPlaces = 100;
const radixes: Record<string, number> = { b: 2, o: 8, d: 10, x: 16, X: 16 };

const spelt = (number: number, finite: () => string) => (Number.isFinite(number) ? finite() : String(number));

function asText(value: CelValue): string {
  spend(1);
  if (typeof value === "string") spendOnText(value.length);
  if (typeof value === "number") return spelt(value, () => formatPlainFloat(value));
  if (typeof value !== "object" || value === null) return String(value);
  if (isCelUint(value)) return String(value.value);
  if (value instanceof Uint8Array) return asText(fromBytes(Buffer.from(value)));
  if (isCelType(value)) return value.name;
  if (isCelList(value)) return `[${[...value].map(asText).join(", ")}]`;
  if (isCelMap(value)) {
    const pairs = [...value].map(([key, item]) => [asText(key), asText(item)] as const);
    return `{${pairs
      .sort(([a], [b]) => compareUtf8(a, b))
      .map((pair) => pair.join(": "))
      .join(", ")}}`;
  }
  if (!isReflectMessage(value) || value.message instanceof Opaque)
    throw new Error(`%s cannot format ${celTypeOf(value)}`);
  return value.desc.name === "Duration" ? formatCelDuration(value as CelTime) : formatTimestamp(value as CelTime, 0);
}

function formatClause(verb: string, places: number, given: CelValue): string {
  if (verb === "s") return asText(given);
  const value = isCelUint(given) ? given.value : verb === "b" && typeof given === "boolean" ? BigInt(given) : given;
  if ((verb === "f" || verb === "e") && (typeof value === "number" || typeof value === "bigint")) {
    return spelt(Number(value), () => formatFloat(Number(value), verb, places));
  }
  if (verb === "d" && typeof value === "number") return asText(value);
  const bytes = typeof value === "string" ? toBytes(value) : value instanceof Uint8Array ? Buffer.from(value) : null;
  const digits =
    typeof value === "bigint" ? value.toString(radixes[verb]) : radixes[verb] === 16 && bytes?.toString("hex");
  if (typeof digits !== "string") throw new Error(`%${verb} cannot format ${celTypeOf(given)}`);
  spendOnText(digits.length);
  return verb === "X" ? digits.toUpperCase() : digits;
}

function fillClauses(format: string, fill: (verb: string, places: number) => string): string {
  spendOnText(format.length);
  return format.replace(/%%|%(?:(?:\.(\d+))?([sdfebxXo]))?/g, (clause, places = "6", verb) => {
    if (clause === "%%") return "%";
    if (!verb || Number(places) > maxPlaces) throw new Error("format() has a clause that it does not know");
    return fill(verb, Number(places));
  });
}

export function countClauses(format: string): number {
  return fillClauses(format, () => "x").length - fillClauses(format, () => "").length;
}

export function interpolate(format: string, values: CelList): string {
  let used = 0;
  return fillClauses(format, (verb, places) => {
    const value = values.get(used++);
    if (value === undefined) throw new Error("format() has more clauses than values");
    return formatClause(verb, places, value);
  });
}
