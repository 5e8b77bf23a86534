// A Go layout spells out how one reference time would look: Mon Jan 2 15:04:05 MST 2006.

import { second } from "../../util/duration.ts";
import { type Clock, clockAt, dayNames, monthNames } from "./calendar.ts";
import type { Period, Zone } from "./zones.ts";

export const layoutElement =
  /(January|Monday|(?:Jan|Mon)(?![a-z])|MST|0[1-6]|002|15|2006|_2(?!006)|__2|[1-5]|PM|pm|[-Z]07(?:0000|:00:00|00|:00)?|[.,](?:0+|9+)(?!\d))/g;

export interface Instant {
  /** Since 1970. */
  nanoseconds: bigint;
  zone: Zone;
}

export type Moment = Clock & Period & { nanosecond: number };

export const floorRemainder = (value: bigint, unit: bigint) => ((value % unit) + unit) % unit;

export function instantAt(seconds: number, nanosecond: number, zone: Zone): Instant {
  return { nanoseconds: BigInt(seconds) * second + BigInt(nanosecond), zone };
}

export function momentOf({ nanoseconds, zone }: Instant): Moment {
  const fraction = floorRemainder(nanoseconds, second);
  const seconds = Number((nanoseconds - fraction) / second);
  const period = zone.at(seconds);
  return { ...clockAt(seconds + period.offset), ...period, nanosecond: Number(fraction) };
}

function padded(number: number, width = 2): string {
  return (number < 0 ? "-" : "") + String(Math.abs(number)).padStart(width, "0");
}

const twelveHour = ({ hour }: Moment) => hour % 12 || 12;
const monthName = ({ month }: Moment) => monthNames[month - 1] ?? "";
const dayName = ({ weekday }: Moment) => dayNames[weekday] ?? "";

const writers: Record<string, (moment: Moment) => string | number> = {
  "2006": ({ year }) => padded(year, 4),
  "06": ({ year }) => padded(Math.abs(year) % 100),
  January: monthName,
  Jan: (moment) => monthName(moment).slice(0, 3),
  "1": ({ month }) => month,
  "01": ({ month }) => padded(month),
  Monday: dayName,
  Mon: (moment) => dayName(moment).slice(0, 3),
  "2": ({ day }) => day,
  "02": ({ day }) => padded(day),
  _2: ({ day }) => String(day).padStart(2),
  "002": ({ yearDay }) => padded(yearDay, 3),
  __2: ({ yearDay }) => String(yearDay).padStart(3),
  "15": ({ hour }) => padded(hour),
  "3": twelveHour,
  "03": (moment) => padded(twelveHour(moment)),
  "4": ({ minute }) => minute,
  "04": ({ minute }) => padded(minute),
  "5": ({ second }) => second,
  "05": ({ second }) => padded(second),
  PM: ({ hour }) => (hour < 12 ? "AM" : "PM"),
  pm: ({ hour }) => (hour < 12 ? "am" : "pm"),
  MST: ({ name, offset }) => name || writeOffset("-0700", offset),
};

function writeOffset(element: string, offset: number): string {
  if (element.startsWith("Z") && offset === 0) return "Z";
  const size = offset <= -60 ? -offset : offset;
  const parts = [size / 3600, (size / 60) % 60, size % 60].map((part) => padded(Math.trunc(part)));
  return (offset <= -60 ? "-" : "+") + element.slice(1).replace(/\d\d/g, () => parts.shift() ?? "");
}

function writeFraction(element: string, nanosecond: number): string {
  const fraction = element.charAt(0) + padded(nanosecond, 9).slice(0, element.length - 1);
  return element.endsWith("9") ? fraction.replace(/[.,]?0*$/, "") : fraction;
}

export function formatLayout(layout: string, moment: Moment): string {
  return layout.replace(layoutElement, (element) => {
    if (/^[.,]/.test(element)) return writeFraction(element, moment.nanosecond);
    return String(writers[element]?.(moment) ?? writeOffset(element, moment.offset));
  });
}
