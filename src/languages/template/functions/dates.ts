import { hour, minute, second } from "../../../util/duration.ts";
import { formatGoDuration, parseGoDuration } from "../../go/duration.ts";
import { maxInt64, minInt64, parseClampedDecimal, withinInt64 } from "../../go/parse-number.ts";
import { parseTime } from "../../go/parse-time.ts";
import { findZone, utc } from "../../go/zones.ts";
import { orElse } from "../errors.ts";
import { Time } from "../go/time.ts";
import { Integer, type Value } from "../go/values.ts";
import { type Functions, fn } from "./signature.ts";

function int64Of(value: Value): bigint | undefined {
  return value instanceof Integer && value.type === "int64" ? value.value : undefined;
}

/** An int or int64 is seconds since 1970. To Sprig anything else is now, even a float64 from `.Vars`. */
function toTime(value: Value): Time {
  if (value instanceof Time) return value;
  const seconds = typeof value === "bigint" ? value : int64Of(value);
  return seconds === undefined ? Time.now() : new Time(seconds * second, utc);
}

function format(layout: string, value: Value, zone: string): string {
  return toTime(value).in(findZone(zone)).format(layout);
}

function clamped(duration: bigint): bigint {
  return withinInt64(duration) ?? (duration < 0n ? minInt64 : maxInt64);
}

function elapsed(time: Time): bigint {
  return clamped(Time.now().since(time));
}

function ago(value: Value): string {
  const duration = elapsed(toTime(value));
  const half = duration < 0n ? -second / 2n : second / 2n;
  return formatGoDuration(clamped(((duration + half) / second) * second));
}

const day = 24n * hour;
const coarseUnits = Object.entries({ y: 365n * day, mo: 30n * day, d: day, h: hour, m: minute, s: second });

function roughDuration(value: Value): string {
  let duration = int64Of(value) ?? 0n;
  if (typeof value === "string") duration = orElse(() => parseGoDuration(value), 0n);
  if (value instanceof Time) duration = elapsed(value);
  const length = duration < 0n ? -duration : duration;
  const found = coarseUnits.find(([, unit]) => length > unit);
  return found ? `${length / found[1]}${found[0]}` : "0s";
}

const dateInZone = fn(["string", "any", "string"], format);
const dateModify = fn(["string", "time"], (change, time) => time.add(orElse(() => parseGoDuration(change), 0n)));
const mustDateModify = fn(["string", "time"], (change, time) => time.add(parseGoDuration(change)));

function toDate(layout: string, text: string): Time {
  const { seconds, nanosecond, zone } = parseTime(layout, text);
  return Time.at(seconds, nanosecond, zone);
}

export const dates: Functions = {
  now: fn([], () => Time.now()),
  date: fn(["string", "any"], (layout, value) => format(layout, value, "Local")),
  dateInZone,
  date_in_zone: dateInZone,
  htmlDate: fn(["any"], (value) => format("2006-01-02", value, "Local")),
  htmlDateInZone: fn(["any", "string"], (value, zone) => format("2006-01-02", value, zone)),
  dateModify,
  date_modify: dateModify,
  mustDateModify,
  must_date_modify: mustDateModify,
  toDate: fn(["string", "string"], (layout, text) => orElse(() => toDate(layout, text), Time.zero)),
  mustToDate: fn(["string", "string"], toDate),
  unixEpoch: fn(["time"], (time) => String(time.count(second))),
  ago: fn(["any"], ago),
  duration: fn(["any"], (value) => {
    const seconds = typeof value === "string" ? parseClampedDecimal(value) : int64Of(value);
    return formatGoDuration(BigInt.asIntN(64, (seconds ?? 0n) * second));
  }),
  durationRound: fn(["any"], roughDuration),
};
