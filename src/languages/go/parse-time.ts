// Reads a time by a Go layout.

import { clockAt, dayNames, monthNames, startOfDay } from "./calendar.ts";
import { GoFailure, unsupported } from "./errors.ts";
import type { Instant } from "./layout.ts";
import { instantAt, layoutElement } from "./layout.ts";
import { quote } from "./text.ts";
import { fixedZone, instantOf, localZone, utc, type Zone } from "./zones.ts";

type Field = "year" | "month" | "day" | "yearDay" | "hour" | "minute" | "second";

/** Each numeric element's field, spelling, and least and greatest value. */
const numeric: Record<string, [Field, RegExp, number, number]> = {
  "2006": ["year", /^\d{4}/, 0, 9999],
  "1": ["month", /^\d\d?/, 1, 12],
  "01": ["month", /^\d\d/, 1, 12],
  "2": ["day", /^\d\d?/, 1, 31],
  _2: ["day", /^ ?\d\d?/, 1, 31],
  "02": ["day", /^\d\d/, 1, 31],
  __2: ["yearDay", /^ {0,2}\d{1,3}/, 1, 366],
  "002": ["yearDay", /^\d{3}/, 1, 366],
  "15": ["hour", /^\d\d?/, 0, 23],
  "3": ["hour", /^\d\d?/, 0, 12],
  "03": ["hour", /^\d\d/, 0, 12],
  "4": ["minute", /^\d\d?/, 0, 59],
  "04": ["minute", /^\d\d/, 0, 59],
  "5": ["second", /^\d\d?/, 0, 59],
  "05": ["second", /^\d\d/, 0, 59],
};
const abbreviation = /^(?:UTC|ChST|MeST|GMT|(?:[A-Z]{3,4}T|WITA|[A-Z]{3})(?![A-Z]))/;

/** A time that names no zone is in `home`, which is the local zone unless it is given. */
export function parseGoTime(layout: string, text: string, home?: Zone): Instant {
  return new TimeReader(layout, text).read(home);
}

class TimeReader {
  readonly #fields: Partial<Record<Field, number>> = {};
  #rest: string;
  #nanosecond = 0;
  #halfOfDay: string | undefined;
  #isUtc = false;
  #offset: number | undefined;
  #zoneName = "";

  constructor(
    readonly layout: string,
    readonly text: string,
  ) {
    this.#rest = text;
  }

  read(home: Zone | undefined): Instant {
    // Literal text and elements alternate.
    const parts = this.layout.split(layoutElement);
    for (const [i, part] of parts.entries()) {
      if (i % 2 === 0) this.#literal(part);
      else this.#element(part, parts[i + 2] ?? "");
    }
    if (this.#rest !== "") throw this.#mismatch();
    return this.#inZone(this.#wallSeconds(), home);
  }

  #literal(literal: string): void {
    for (const piece of literal.match(/ +|[^ ]+/g) ?? []) {
      if (piece.startsWith(" ")) this.#take(/^(?: +|$)/);
      else if (this.#rest.startsWith(piece)) this.#rest = this.#rest.slice(piece.length);
      else throw this.#mismatch();
    }
  }

  #element(element: string, following: string): void {
    const rule = numeric[element];
    if (rule) {
      const [field, spelling, min, greatest] = rule;
      const value = Number(this.#take(spelling));
      if (value < min || value > greatest) throw this.#mismatch();
      this.#fields[field] = value;
      // Seconds may have a fraction that the layout does not show.
      if (field === "second" && !/^[.,]/.test(following)) this.#fraction(/^(?:[.,]\d+)?/);
    } else if (element === "06") {
      const year = Number(this.#take(/^[\d+-]\d/));
      this.#fields.year = year + (year >= 69 ? 1900 : 2000);
    } else if (element.startsWith("Jan")) {
      this.#fields.month = this.#name(monthNames, element === "Jan") + 1;
    } else if (element.startsWith("Mon")) {
      this.#name(dayNames, element === "Mon");
    } else if (element === "PM" || element === "pm") {
      this.#halfOfDay = this.#take(element === "PM" ? /^[AP]M/ : /^[ap]m/).toLowerCase();
    } else if (element === "MST") {
      if (/^(GMT)?[+-]\d/.test(this.#rest)) throw unsupported("an offset where the layout has MST; use -0700");
      this.#zoneName = this.#take(abbreviation);
      this.#isUtc ||= this.#zoneName === "UTC";
    } else if (/^[.,]/.test(element)) {
      this.#fraction(element.endsWith("9") ? /^(?:[.,]\d+)?/ : new RegExp(`^[.,]\\d{${element.length - 1}}`));
    } else {
      this.#zoneOffset(element);
    }
  }

  #name(names: string[], short: boolean): number {
    const spellings = names.map((name) => (short ? name.slice(0, 3) : name).toLowerCase());
    return spellings.indexOf(this.#take(new RegExp(`^(?:${spellings.join("|")})`, "i")).toLowerCase());
  }

  #fraction(spelling: RegExp): void {
    const fraction = this.#take(spelling);
    if (fraction) this.#nanosecond = Number(fraction.slice(1, 10).padEnd(9, "0"));
  }

  #zoneOffset(element: string): void {
    const digits = element.slice(1).replace(/\d/g, "\\d");
    const text = this.#take(new RegExp(`^(?:[+-]${digits}${element.startsWith("Z") ? "|Z" : ""})`));
    const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
    if (hours > 24 || minutes > 60 || seconds > 60) throw this.#mismatch();
    if (text === "Z") this.#isUtc = true;
    else this.#offset = (hours * 3600 + minutes * 60 + seconds) * (text.startsWith("-") ? -1 : 1);
  }

  #wallSeconds(): number {
    const { year = 0, month, day, yearDay, hour = 0, minute = 0, second = 0 } = this.#fields;
    const midnight = yearDay ? startOfDay(year, 1, yearDay) : startOfDay(year, month ?? 1, day ?? 1);
    const date = clockAt(midnight);
    if (date.year !== year || date.month !== (month ?? date.month) || date.day !== (day ?? date.day)) {
      throw this.#mismatch();
    }
    const shift = this.#halfOfDay === "pm" && hour < 12 ? 12 : this.#halfOfDay === "am" && hour === 12 ? -12 : 0;
    return midnight + (hour + shift) * 3600 + minute * 60 + second;
  }

  #inZone(wall: number, home: Zone | undefined): Instant {
    const at = (seconds: number, zone: Zone) => instantAt(seconds, this.#nanosecond, zone);
    if (this.#isUtc) return at(wall, utc);
    const local = localZone();
    const name = this.#zoneName;
    if (this.#offset !== undefined) {
      const instant = wall - this.#offset;
      const here = local.at(instant);
      const isLocal = here.offset === this.#offset && (name === "" || name === here.name);
      return at(instant, isLocal ? local : fixedZone(name, this.#offset));
    }
    if (name === "") return at(instantOf(wall, home ?? local), home ?? local);
    // Go knows only the local zone's abbreviations, and takes any other for UTC.
    const named = local.periods.filter((period) => period.name === name);
    const period = named.map(({ offset }) => local.at(wall - offset)).find((then) => then.name === name) ?? named[0];
    return at(wall - (period?.offset ?? 0), period ? local : fixedZone(name, 0));
  }

  #take(spelling: RegExp): string {
    const found = spelling.exec(this.#rest)?.[0];
    if (found === undefined) throw this.#mismatch();
    this.#rest = this.#rest.slice(found.length);
    return found;
  }

  #mismatch(): GoFailure {
    return new GoFailure(`${quote(this.text)} is not a time in the layout ${quote(this.layout)}`);
  }
}
