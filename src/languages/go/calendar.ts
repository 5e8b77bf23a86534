import { unsupported } from "./errors.ts";

export const monthNames = "January February March April May June July August September October November December".split(
  " ",
);
export const dayNames = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
export const secondsPerDay = 86_400;

/** What a wall clock shows. Months count from 1, weekdays from 0 for Sunday. */
export interface Clock {
  year: number;
  month: number;
  day: number;
  hour: number;
  minute: number;
  second: number;
  weekday: number;
  yearDay: number;
}

function inRange(date: Date): Date {
  if (Number.isNaN(date.getTime())) throw unsupported("dates more than 270,000 years away");
  return date;
}

/** Seconds since 1970 at the start of a day in UTC. A month or day out of range carries over. */
export function startOfDay(year: number, month: number, day: number): number {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return inRange(date).getTime() / 1000;
}

export function clockAt(seconds: number): Clock {
  const date = inRange(new Date(seconds * 1000));
  const year = date.getUTCFullYear();
  return {
    year,
    month: date.getUTCMonth() + 1,
    day: date.getUTCDate(),
    hour: date.getUTCHours(),
    minute: date.getUTCMinutes(),
    second: date.getUTCSeconds(),
    weekday: date.getUTCDay(),
    yearDay: Math.floor((seconds - startOfDay(year, 1, 1)) / secondsPerDay) + 1,
  };
}
