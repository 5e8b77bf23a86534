// Times are text in RFC 3339, and durations text such as `1h30m`.

import { second } from "../../../util/duration.ts";
import { clockAt, startOfDay } from "../../go/calendar.ts";
import { formatGoDuration, parseGoDuration } from "../../go/duration.ts";
import { orElse } from "../../go/errors.ts";
import { formatLayout } from "../../go/layout.ts";
import { maxInt64, minInt64, withinInt64 } from "../../go/parse-number.ts";
import { parseGoTime } from "../../go/parse-time.ts";
import { decodeUtf8, encodeUtf8 } from "../../go/text.ts";
import { localZone, utc, type Zone } from "../../go/zones.ts";
import { spend } from "../limits.ts";
import type { JpSession } from "../run.ts";
import { BadArgument, type Builtins, fn, volatile } from "./signature.ts";

interface Time {
  /** Since 1970. */
  nanoseconds: bigint;
  zone: Zone;
}

const rfc3339 = "2006-01-02T15:04:05Z07:00";
const yearOne = BigInt(startOfDay(1, 1, 1)) * second;
const stepsToParse = 50;

/** Go's own message quotes the text, which may be a secret. */
function quietly<T>(parse: () => T): T | undefined {
  spend(stepsToParse);
  return orElse(parse, undefined);
}

export const readDuration = (text: string) => quietly(() => parseGoDuration(encodeUtf8(text)));

function durationOf(text: string): bigint {
  const duration = readDuration(text);
  if (duration === undefined) throw new BadArgument('the text is not a duration such as "1h30m"');
  return duration;
}

function timeOf(text: string, layout = rfc3339): Time {
  const time = quietly(() => parseGoTime(encodeUtf8(layout), encodeUtf8(text), utc));
  if (!time) throw new BadArgument(`the text is not a time in ${layout === rfc3339 ? "RFC 3339" : "that layout"}`);
  return { nanoseconds: BigInt(time.seconds) * second + BigInt(time.nanosecond), zone: time.zone };
}

const floorRemainder = (value: bigint, unit: bigint) => ((value % unit) + unit) % unit;

function momentOf({ nanoseconds, zone }: Time) {
  const seconds = Number((nanoseconds - floorRemainder(nanoseconds, second)) / second);
  const period = zone.at(seconds);
  return { ...clockAt(seconds + period.offset), ...period, nanosecond: 0 };
}

const format = (time: Time) => formatLayout(rfc3339, momentOf(time));
const instant = (text: string) => timeOf(text).nanoseconds;
const now = (run: JpSession) => BigInt(Number(run.draw(Date.now))) * 1_000_000n;

function between(start: bigint, end: bigint): string {
  const span = end - start;
  return decodeUtf8(formatGoDuration(withinInt64(span) ?? (span > 0n ? maxInt64 : minInt64)));
}

function shifted(text: string, by: (nanoseconds: bigint) => bigint): string {
  const { nanoseconds, zone } = timeOf(text);
  return format({ nanoseconds: nanoseconds + by(nanoseconds), zone });
}

/** Chainsaw ignores any arguments. */
const clock = (zone: () => Zone) => ({
  ...volatile(
    fn(["any?"], function () {
      return format({ nanoseconds: now(this), zone: zone() });
    }),
  ),
  max: Infinity,
});

export const time: Builtins = {
  time_now: clock(localZone),
  time_now_utc: clock(() => utc),
  time_since: volatile(
    fn(["string", "string", "string"], function (layout, start, end) {
      const read = (text: string) => timeOf(text, layout || rfc3339).nanoseconds;
      return between(read(start), end === "" ? now(this) : read(end));
    }),
  ),
  time_parse: fn(["string", "string"], (layout, text) => format(timeOf(text, layout))),
  time_utc: fn(["string"], (text) => format({ ...timeOf(text), zone: utc })),
  time_add: fn(["string", "string"], (text, duration) => shifted(text, () => durationOf(duration))),
  time_truncate: fn(["string", "string"], (text, duration) => {
    const unit = durationOf(duration);
    return shifted(text, (nanoseconds) => (unit > 0n ? -floorRemainder(nanoseconds - yearOne, unit) : 0n));
  }),
  time_diff: fn(["string", "string"], (start, end) => between(instant(start), instant(end))),
  time_before: fn(["string", "string"], (left, right) => instant(left) < instant(right)),
  time_after: fn(["string", "string"], (left, right) => instant(left) > instant(right)),
  time_between: fn(["string", "string", "string"], (text, start, end) => {
    const [at, from, to] = [instant(text), instant(start), instant(end)];
    return from < at && at < to;
  }),
  time_to_cron: fn(["string"], (text) => {
    const { minute, hour, day, month, weekday } = momentOf(timeOf(text));
    return [minute, hour, day, month, weekday].join(" ");
  }),
};
