// The methods that a template can call on a time or a version.

import { second } from "../../../util/duration.ts";
import { dayNames, monthNames, startOfDay } from "../../go/calendar.ts";
import { instantAt, momentOf } from "../../go/layout.ts";
import { compareSemver } from "../../go/semver.ts";
import { instantOf, localZone, utc } from "../../go/zones.ts";
import { GoTime } from "../go/time.ts";
import { type GoStruct, Integer, int64 } from "../go/values.ts";
import { Version } from "../go/version.ts";
import { type Functions, fn } from "./signature.ts";

export function structMethods(struct: GoStruct): Functions {
  if (struct instanceof GoTime) return timeMethods(struct);
  return struct instanceof Version ? versionMethods(struct) : {};
}

function timeMethods(time: GoTime): Functions {
  const moment = momentOf(time);
  const { month, weekday } = moment;
  const number = (value: number) => fn([], () => BigInt(value));
  const since1970 = (unit: bigint) => fn([], () => int64(time.count(unit)));
  return {
    Year: number(moment.year),
    Month: fn([], () => new Integer("time.Month", BigInt(month), monthNames[month - 1])),
    Day: number(moment.day),
    Hour: number(moment.hour),
    Minute: number(moment.minute),
    Second: number(moment.second),
    Nanosecond: number(moment.nanosecond),
    Weekday: fn([], () => new Integer("time.Weekday", BigInt(weekday), dayNames[weekday])),
    YearDay: number(moment.yearDay),
    Unix: since1970(second),
    UnixMilli: since1970(1_000_000n),
    UnixMicro: since1970(1000n),
    UnixNano: since1970(1n),
    UTC: fn([], () => time.in(utc)),
    Local: fn([], () => time.in(localZone())),
    Format: fn(["string"], (layout) => time.format(layout)),
    String: fn([], () => time.text()),
    Add: fn(["duration"], (duration) => time.add(duration)),
    AddDate: fn(["int", "int", "int"], (years, months, days) => {
      const midnight = startOfDay(moment.year + years, month + months, moment.day + days);
      const wall = midnight + moment.hour * 3600 + moment.minute * 60 + moment.second;
      return GoTime.of(instantAt(instantOf(wall, time.zone), moment.nanosecond, time.zone));
    }),
    IsZero: fn([], () => time.nanoseconds === GoTime.zero.nanoseconds),
    Before: fn(["time"], (other) => time.since(other) < 0n),
    After: fn(["time"], (other) => time.since(other) > 0n),
    Equal: fn(["time"], (other) => time.since(other) === 0n),
  };
}

function versionMethods(version: Version): Functions {
  const [major, minor, patch] = version.numbers;
  const next = (...numbers: bigint[]) => fn([], () => new Version(numbers.join("."), "semver.Version"));
  const ofStruct = {
    Major: fn([], () => new Integer("uint64", major)),
    Minor: fn([], () => new Integer("uint64", minor)),
    Patch: fn([], () => new Integer("uint64", patch)),
    Prerelease: fn([], () => version.prerelease),
    Metadata: fn([], () => version.metadata),
    String: fn([], () => version.text()),
    IncMajor: next(major + 1n, 0n, 0n),
    IncMinor: next(major, minor + 1n, 0n),
    IncPatch: next(major, minor, version.prerelease ? patch : patch + 1n),
  };
  if (!version.type.startsWith("*")) return ofStruct;
  return {
    ...ofStruct,
    Original: fn([], () => version.original),
    Compare: fn(["version"], (other) => BigInt(compareSemver(version, other))),
    Equal: fn(["version"], (other) => compareSemver(version, other) === 0),
    LessThan: fn(["version"], (other) => compareSemver(version, other) < 0),
    LessThanEqual: fn(["version"], (other) => compareSemver(version, other) <= 0),
    GreaterThan: fn(["version"], (other) => compareSemver(version, other) > 0),
    GreaterThanEqual: fn(["version"], (other) => compareSemver(version, other) >= 0),
  };
}
