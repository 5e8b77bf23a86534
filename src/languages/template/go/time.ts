import { startOfDay } from "../../go/calendar.ts";
import type { Instant } from "../../go/layout.ts";
import { formatLayout, instantAt, momentOf } from "../../go/layout.ts";
import { localZone, utc, type Zone } from "../../go/zones.ts";
import { GoFailure } from "../errors.ts";
import { GoStruct } from "./values.ts";

export class GoTime extends GoStruct {
  static readonly zero = GoTime.of(instantAt(startOfDay(1, 1, 1), 0, utc));
  readonly type = "time.Time";

  /** `nanoseconds` count from 1970. A time from `now` also has the process's uptime, which Go prints. */
  constructor(
    readonly nanoseconds: bigint,
    readonly zone: Zone,
    readonly uptime?: bigint,
  ) {
    super();
  }

  static of({ nanoseconds, zone }: Instant): GoTime {
    return new GoTime(nanoseconds, zone);
  }

  static now(): GoTime {
    const uptime = BigInt(Math.round(performance.now() * 1e6));
    // Date stops at milliseconds. Finer digits keep two readings apart, for tests that make names from them.
    return new GoTime(BigInt(Date.now()) * 1_000_000n + (uptime % 1_000_000n), localZone(), uptime);
  }

  /** Whole units since 1970, rounded down. */
  count(unit: bigint): bigint {
    return this.nanoseconds / unit - (this.nanoseconds % unit < 0n ? 1n : 0n);
  }

  add(duration: bigint): GoTime {
    return new GoTime(this.nanoseconds + duration, this.zone, this.uptime && this.uptime + duration);
  }

  in(zone: Zone): GoTime {
    return new GoTime(this.nanoseconds, zone);
  }

  format(layout: string): string {
    return formatLayout(layout, momentOf(this));
  }

  override text(): string {
    const text = this.format("2006-01-02 15:04:05.999999999 -0700 MST");
    if (this.uptime === undefined) return text;
    return `${text} m=${this.uptime < 0n ? "" : "+"}${(Number(this.uptime) / 1e9).toFixed(9)}`;
  }

  override jsonText(): string {
    const { year, offset } = momentOf(this);
    if (year < 0 || year > 9999 || Math.abs(offset) >= 24 * 3600) throw new GoFailure("RFC 3339 cannot hold this time");
    return this.format("2006-01-02T15:04:05.999999999Z07:00");
  }

  /** Two readings of `now` compare by uptime, which never runs backwards. */
  since(other: GoTime): bigint {
    return this.uptime && other.uptime ? this.uptime - other.uptime : this.nanoseconds - other.nanoseconds;
  }
}
