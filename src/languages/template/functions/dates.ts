import { hour, minute, second } from "../../../util/duration.ts";
import { formatGoDuration, parseGoDuration } from "../../go/duration.ts";
import { orElse } from "../../go/errors.ts";
import { maxInt64, minInt64, parseClampedDecimal, withinInt64 } from "../../go/parse-number.ts";
import { parseGoTime } from "../../go/parse-time.ts";
import { findZone, utc } from "../../go/zones.ts";
import { GoTime } from "../go/time.ts";
import { type GoValue, Integer } from "../go/values.ts";
import { type Functions, fn } from "./signature.ts";

function int64Of(value: GoValue): bigint | undefined {
  return value instanceof Integer && value.type === "int64" ? value.value : undefined;
}

/** An int or int64 is seconds since 1970. To Sprig anything else is now, even a float64 from `.Vars`. */
function toTime(value: GoValue): GoTime {
  if (value instanceof GoTime) return value;
  const seconds = typeof value === "bigint" ? value : int64Of(value);
  return seconds === undefined ? GoTime.now() : new GoTime(seconds * second, utc);
}

function format(layout: string, value: GoValue, zone: string): string {
  return toTime(value).in(findZone(zone)).format(layout);
}

function clamped(duration: bigint): bigint {
  return withinInt64(duration) ?? (duration < 0n ? minInt64 : maxInt64);
}

function elapsed(time: GoTime): bigint {
  return clamped(GoTime.now().since(time));
}

function ago(value: GoValue): string {
  const duration = elapsed(toTime(value));
  const half = duration < 0n ? -second / 2n : second / 2n;
  return formatGoDuration(clamped(((duration + half) / second) * second));
}

const day = 24n * hour;
const coarseUnits = Object.entries({ y: 365n * day, mo: 30n * day, d: day, h: hour, m: minute, s: second });

function roughDuration(value: GoValue): string {
  let duration = int64Of(value) ?? 0n;
  if (typeof value === "string") duration = orElse(() => parseGoDuration(value), 0n);
  if (value instanceof GoTime) duration = elapsed(value);
  const length = duration < 0n ? -duration : duration;
  const found = coarseUnits.find(([, unit]) => length > unit);
  return found ? `${length / found[1]}${found[0]}` : "0s";
}

const dateInZone = fn(["string", "any", "string"], format);
const dateModify = fn(["string", "time"], (change, time) => time.add(orElse(() => parseGoDuration(change), 0n)));
const mustDateModify = fn(["string", "time"], (change, time) => time.add(parseGoDuration(change)));

function toDate(layout: string, text: string): GoTime {
  const { seconds, nanosecond, zone } = parseGoTime(layout, text);
  return GoTime.at(seconds, nanosecond, zone);
}

export const dates: Functions = {
  now: fn([], () => GoTime.now()),
  date: fn(["string", "any"], (layout, value) => format(layout, value, "Local")),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: fn(["any"], (value) => format("2006-01-02", value, "Local")),
  htmlDateInZone: fn(["any", "string"], (value, zone) => format("2006-01-02", value, zone)),
  dateModify,
  date_modify: dateModify,
  mustDateModify,
  must_date_modify: mustDateModify,
  toDate: fn(["string", "string"], (layout, text) => orElse(() => toDate(layout, text), GoTime.zero)),
  mustToDate: fn(["string", "string"], toDate),
  unixEpoch: fn(["time"], (time) => String(time.count(second))),
  ago: fn(["any"], ago),
  duration: fn(["any"], (value) => {
    const seconds = typeof value === "string" ? parseClampedDecimal(value) : int64Of(value);
    return formatGoDuration(BigInt.asIntN(64, (seconds ?? 0n) * second));
  }),
  durationRound: fn(["any"], roughDuration),
};
