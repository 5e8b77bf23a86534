// Timestamps and durations. The library's read the machine's time zone, take `timestamp(1)` for a millisecond,
// accept 30 February and write other text than Go does.

import { CelScalar, celFunc, objectType } from "@bufbuild/cel";
import { create } from "@bufbuild/protobuf";
import type { ReflectMessage } from "@bufbuild/protobuf/reflect";
import { type Duration, DurationSchema, type Timestamp, TimestampSchema } from "@bufbuild/protobuf/wkt";
import { getOrInsert } from "../../../util/collections.ts";
import { hour, millisecond, minute, parseNanoseconds, second } from "../../../util/duration.ts";
import { attempt } from "../../../util/errors.ts";
import { floorRemainder, formatLayout, type Moment, momentOf } from "../../go/layout.ts";
import { fixedZone } from "../../go/zones.ts";
import { spend } from "../limits.ts";
import { method } from "./values.ts";

const { INT, STRING } = CelScalar;
const TIMESTAMP = objectType(TimestampSchema);
const DURATION = objectType(DurationSchema);

export type CelTime = ReflectMessage & { message: Timestamp | Duration };

const firstSecond = -62_135_596_800n;
const lastSecond = 253_402_300_799n;

export function nanosOf({ message }: CelTime): bigint {
  return message.seconds * second + BigInt(message.nanos);
}

/** A Go time remembers the offset it was written with, in seconds, and `string()` shows it. */
const writtenOffsets = new WeakMap<Timestamp | Duration, number>();

function timestampOf(sinceEpoch: bigint, offset = 0): Timestamp {
  const nanos = floorRemainder(sinceEpoch, second);
  const seconds = (sinceEpoch - nanos) / second;
  if (seconds < firstSecond || seconds > lastSecond) throw new Error("timestamp out of range");
  const timestamp = create(TimestampSchema, { seconds, nanos: Number(nanos) });
  writtenOffsets.set(timestamp, offset);
  return timestamp;
}

export function toCelDuration(nanos: bigint): Duration {
  if (BigInt.asIntN(64, nanos) !== nanos) throw new Error("duration out of range");
  return create(DurationSchema, { seconds: nanos / second, nanos: Number(nanos % second) });
}

const negated = (duration: CelTime) => toCelDuration(-nanosOf(duration));
const shifted = (timestamp: CelTime, nanos: bigint) =>
  timestampOf(nanosOf(timestamp) + nanos, writtenOffsets.get(timestamp.message));

const rfc3339 = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

function parseTimestamp(text: string): Timestamp {
  spend(text.length);
  const [, clock, fraction = "", zone = ""] = rfc3339.exec(text) ?? [];
  const asUtc = new Date(`${clock}Z`);
  // Date rolls 30 February over into March.
  if (!clock || !asUtc.toJSON()?.startsWith(clock)) throw new Error("timestamp() needs an RFC 3339 date and time");
  const offset = zone === "Z" ? 0 : offsetInZone(zone, 0);
  const nanos = BigInt(fraction.slice(0, 9).padEnd(9, "0"));
  return timestampOf(BigInt(asUtc.getTime() - offset * 1000) * millisecond + nanos, offset);
}

const momentAt = (time: CelTime, offset: number) =>
  momentOf({ nanoseconds: nanosOf(time), zone: fixedZone("", offset) });

export function formatTimestamp(timestamp: CelTime, offset = writtenOffsets.get(timestamp.message) ?? 0): string {
  return formatLayout("2006-01-02T15:04:05.999999999Z07:00", momentAt(timestamp, offset));
}

function durationFromText(text: string): Duration {
  spend(text.length);
  const nanos = parseNanoseconds(text);
  if (nanos === undefined) throw new Error('duration() needs a string such as "1h30m"');
  return toCelDuration(nanos);
}

/** Through a double, so that long durations round as in Go. */
function inUnits(duration: CelTime, unit: bigint): number {
  const nanos = nanosOf(duration);
  return Number(nanos / unit) + Number(nanos % unit) / Number(unit);
}

export function formatCelDuration(duration: CelTime): string {
  const seconds = inUnits(duration, second);
  const plain = String(seconds);
  return `${plain.includes("e") ? seconds.toFixed(9).replace(/0+$/, "") : plain}s`;
}

const clockFields: Record<string, (moment: Moment) => number> = {
  getFullYear: ({ year }) => year,
  getMonth: ({ month }) => month - 1,
  getDayOfYear: ({ yearDay }) => yearDay - 1,
  getDayOfMonth: ({ day }) => day - 1,
  getDate: ({ day }) => day,
  getDayOfWeek: ({ weekday }) => weekday,
  getHours: ({ hour }) => hour,
  getMinutes: ({ minute }) => minute,
  getSeconds: ({ second }) => second,
  getMilliseconds: ({ nanosecond }) => Math.floor(nanosecond / 1e6),
};

export const timeFunctions = [
  celFunc("timestamp", [STRING], TIMESTAMP, parseTimestamp),
  celFunc("timestamp", [INT], TIMESTAMP, (seconds) => timestampOf(seconds * second)),
  celFunc("duration", [STRING], DURATION, durationFromText),
  celFunc("duration", [INT], DURATION, () => {
    throw new Error("duration() does not apply to int");
  }),
  celFunc("string", [TIMESTAMP], STRING, formatTimestamp),
  celFunc("string", [DURATION], STRING, formatCelDuration),
  celFunc("int", [DURATION], INT, nanosOf),
  celFunc("-_", [DURATION], DURATION, negated),
  celFunc("_+_", [TIMESTAMP, DURATION], TIMESTAMP, (timestamp, duration) => shifted(timestamp, nanosOf(duration))),
  celFunc("_+_", [DURATION, TIMESTAMP], TIMESTAMP, (duration, timestamp) => shifted(timestamp, nanosOf(duration))),
  celFunc("_-_", [TIMESTAMP, DURATION], TIMESTAMP, (timestamp, duration) => {
    const { seconds, nanos } = negated(duration);
    return shifted(timestamp, seconds * second + BigInt(nanos));
  }),
  celFunc("_-_", [TIMESTAMP, TIMESTAMP], DURATION, (left, right) => {
    // Go takes the whole seconds first, so they must fit by themselves.
    const { seconds } = toCelDuration((left.message.seconds - right.message.seconds) * second);
    return toCelDuration(seconds * second + BigInt(left.message.nanos - right.message.nanos));
  }),
  ...Object.entries(clockFields).flatMap(([name, field]) => [
    method(name, [TIMESTAMP], (time) => BigInt(field(momentAt(time, 0)))),
    method(name, [TIMESTAMP, STRING], (time, zone) =>
      BigInt(field(momentAt(time, offsetInZone(zone, Number(time.message.seconds))))),
    ),
  ]),
  ...Object.entries({ getHours: hour, getMinutes: minute, getSeconds: second }).map(([name, unit]) =>
    method(name, [DURATION], (duration) => BigInt(Math.trunc(inUnits(duration, unit)))),
  ),
  method("getMilliseconds", [DURATION], (duration) => nanosOf(duration) / millisecond),
];

const formats = new Map<string, Intl.DateTimeFormat>();
const stepsToUseFormat = 20;
const stepsToMakeFormat = 500;

/** Seconds east of UTC at an instant, in a zone such as `Europe/Paris`, `-08:00` or `Local`. */
function offsetInZone(zone: string, epochSeconds: number): number {
  const written = /^([+-]?)(\d{1,4}):(\d{1,4})$/.exec(zone);
  if (written) return secondsOf(written);
  spend(stepsToUseFormat);
  const format = getOrInsert(formats, zone, () => formatFor(zone));
  return secondsOf(/GMT([+-])(\d+):(\d+)(?::(\d+))?/.exec(format.format(epochSeconds * 1000)) ?? []);
}

function secondsOf([, sign, hours = "0", minutes = "0", seconds = "0"]: (string | undefined)[]): number {
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

// Intl takes these for zones, and Go does not. Some would surprise: its BST is in Bangladesh.
const isAbbreviation = (zone: string) =>
  /^[A-Z]{3}$/.test(zone) && !/UTC|GMT|UCT|[CEMW]ET|[EHM]ST|PRC|RO[CK]/.test(zone);

function formatFor(zone: string): Intl.DateTimeFormat {
  spend(stepsToMakeFormat);
  const unknown = new Error("unknown time zone");
  // Go reads a file of that name, so letter case counts.
  if (zone !== "" && (!/^[A-Z][\w+-]*(\/[A-Z][\w+-]*)*$/.test(zone) || isAbbreviation(zone))) throw unknown;
  const named = zone === "Local" ? undefined : zone || "UTC";
  const format = attempt(() => new Intl.DateTimeFormat("en-US", { timeZone: named, timeZoneName: "longOffset" }));
  if (!format) throw unknown;
  const { timeZone } = format.resolvedOptions();
  if (timeZone !== zone && timeZone.toLowerCase() === zone.toLowerCase()) throw unknown;
  return format;
}
