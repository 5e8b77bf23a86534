// Timestamps and durations. The library's read the machine's time zone, take `timestamp(1)` for a millisecond,
// accept 30 February and write other text than Go does.

import { CelScalar, celFunc, objectType } from "@bufbuild/cel";
import { create } from "@bufbuild/protobuf";
import type { ReflectMessage } from "@bufbuild/protobuf/reflect";
import { type Duration, DurationSchema, type Timestamp, TimestampSchema } from "@bufbuild/protobuf/wkt";
import { hour, millisecond, minute, parseNanoseconds, second } from "../../../util/duration.ts";
import { spend } from "../limits.ts";
import { method } from "./method.ts";
import { offsetInZone } from "./zones.ts";

const { INT, STRING } = CelScalar;
const TIMESTAMP = objectType(TimestampSchema);
const DURATION = objectType(DurationSchema);

export type CelTime = ReflectMessage & { message: Timestamp | Duration };

const dayInMs = 86_400_000;
const firstSecond = -62_135_596_800n;
const lastSecond = 253_402_300_799n;

export function nanosOf({ message }: CelTime): bigint {
  return message.seconds * second + BigInt(message.nanos);
}

/** A Go time remembers the offset it was written with, in seconds, and `string()` shows it. */
const writtenOffsets = new WeakMap<Timestamp | Duration, number>();

function timestampOf(sinceEpoch: bigint, offset = 0): Timestamp {
  const nanos = ((sinceEpoch % second) + second) % second;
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

/** A date whose UTC fields are what a clock at this offset shows. */
function clockAt({ message }: CelTime, offset: number): Date {
  return new Date((Number(message.seconds) + offset) * 1000 + Math.floor(message.nanos / 1e6));
}

export function formatTimestamp(timestamp: CelTime, offset = writtenOffsets.get(timestamp.message) ?? 0): string {
  const clock = clockAt(timestamp, offset).toISOString().slice(0, -5).replace(/^\+0/, "");
  const fraction = `.${String(timestamp.message.nanos).padStart(9, "0")}`.replace(/\.?0*$/, "");
  const hoursAndMinutes = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 16);
  return `${clock}${fraction}${offset === 0 ? "Z" : `${offset < 0 ? "-" : "+"}${hoursAndMinutes}`}`;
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

const clockFields: Record<string, (clock: Date) => number> = {
  getFullYear: (clock) => clock.getUTCFullYear(),
  getMonth: (clock) => clock.getUTCMonth(),
  getDayOfYear: (clock) => (clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / dayInMs,
  getDayOfMonth: (clock) => clock.getUTCDate() - 1,
  getDate: (clock) => clock.getUTCDate(),
  getDayOfWeek: (clock) => clock.getUTCDay(),
  getHours: (clock) => clock.getUTCHours(),
  getMinutes: (clock) => clock.getUTCMinutes(),
  getSeconds: (clock) => clock.getUTCSeconds(),
  getMilliseconds: (clock) => clock.getUTCMilliseconds(),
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
    method(name, [TIMESTAMP], (time) => BigInt(field(clockAt(time, 0)))),
    method(name, [TIMESTAMP, STRING], (time, zone) =>
      BigInt(field(clockAt(time, offsetInZone(zone, Number(time.message.seconds))))),
    ),
  ]),
  ...Object.entries({ getHours: hour, getMinutes: minute, getSeconds: second }).map(([name, unit]) =>
    method(name, [DURATION], (duration) => BigInt(Math.trunc(inUnits(duration, unit)))),
  ),
  method("getMilliseconds", [DURATION], (duration) => nanosOf(duration) / millisecond),
];
