// Times are text in RFC 3339, and durations text such as `1h30m`.

import { second } from "../../../util/duration.ts";
import { startOfDay } from "../../go/calendar.ts";
import { formatGoDuration, parseGoDuration } from "../../go/duration.ts";
import { orElse } from "../../go/errors.ts";
import type { Instant } from "../../go/layout.ts";
import { floorRemainder, formatLayout, momentOf } from "../../go/layout.ts";
import { clampToInt64 } from "../../go/parse-number.ts";
import { parseGoTime } from "../../go/parse-time.ts";
import { decodeUtf8, encodeUtf8 } from "../../go/text.ts";
import { localZone, utc, type Zone } from "../../go/zones.ts";
import { spend } from "../limits.ts";
import type { JpSession } from "../run.ts";
import { BadArgument, type Builtins, fn, volatile } from "./signature.ts";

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

function timeOf(text: string, layout = rfc3339): Instant {
  const time = quietly(() => parseGoTime(encodeUtf8(layout), encodeUtf8(text), utc));
  if (!time) throw new BadArgument(`the text is not a time in ${layout === rfc3339 ? "RFC 3339" : "that layout"}`);
  return time;
}

const format = (time: Instant) => formatLayout(rfc3339, momentOf(time));
const instant = (text: string) => timeOf(text).nanoseconds;
const now = (run: JpSession) => BigInt(Number(run.draw(Date.now))) * 1_000_000n;
const between = (start: bigint, end: bigint) => decodeUtf8(formatGoDuration(clampToInt64(end - start)));

function shifted(text: string, by: (nanoseconds: bigint) => bigint): string {
  const { nanoseconds, zone } = timeOf(text);
  return format({ nanoseconds: nanoseconds + by(nanoseconds), zone });
}

/** Chainsaw ignores any arguments. */
const clock = (zone: () => Zone) => ({
  ...volatile(["any?"], function () {
    return format({ nanoseconds: now(this), zone: zone() });
  }),
  max: Infinity,
});

export const time: Builtins = {
  time_now: clock(localZone),
  time_now_utc: clock(() => utc),
  time_since: volatile(["string", "string", "string"], function (layout, start, end) {
    const read = (text: string) => timeOf(text, layout || rfc3339).nanoseconds;
    return between(read(start), end === "" ? now(this) : read(end));
  }),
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
