// Time zones from the machine's database (TZif, RFC 8536), as Go finds them. Intl lacks most abbreviations.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { clockAt, secondsPerDay, startOfDay } from "./calendar.ts";
import { unsupported } from "./errors.ts";
import { quote } from "./text.ts";

export interface Period {
  name: string;
  /** Seconds east of UTC. */
  offset: number;
}

export interface Zone {
  periods: readonly Period[];
  at(seconds: number): Period;
}

export function fixedZone(name: string, offset: number): Zone {
  return { periods: [{ name, offset }], at: () => ({ name, offset }) };
}

export const utc = fixedZone("UTC", 0);

/** The instant at which a zone's clocks show a time. A skipped or repeated time resolves as in Go. */
export function instantOf(wallSeconds: number, zone: Zone): number {
  return wallSeconds - zone.at(wallSeconds - zone.at(wallSeconds).offset).offset;
}

const databases = ["/usr/share/zoneinfo", "/usr/share/lib/zoneinfo", "/usr/lib/locale/TZ", "/etc/zoneinfo"];
const loaded = new Map<string, Zone>();

/** An unknown name means UTC, as it does to Sprig. */
export function findZone(name: string): Zone {
  if (name === "Local") return localZone();
  if (name === "" || name === "UTC" || name.includes("..") || /^[/\\]/.test(name)) return utc;
  if (process.env.ZONEINFO) throw unsupported("the ZONEINFO variable");
  return fromDatabase(name);
}

export function localZone(): Zone {
  if (process.platform === "win32") throw unsupported("local time on Windows");
  const name = process.env.TZ?.replace(/^:/, "") ?? "/etc/localtime";
  if (name.startsWith("/")) return load(name) ?? utc;
  return name === "" || name === "UTC" ? utc : fromDatabase(name);
}

function fromDatabase(name: string): Zone {
  const present = databases.filter((folder) => existsSync(folder));
  if (present.length === 0) throw unsupported(`the zone ${quote(name)} on a machine without tzdata`);
  return present.map((folder) => load(join(folder, name))).find(Boolean) ?? utc;
}

function load(path: string): Zone | undefined {
  if (loaded.has(path) || !existsSync(path) || !statSync(path).isFile()) return loaded.get(path);
  const data = readFileSync(path);
  if (!/^TZif[2-9]/.test(data.toString("latin1", 0, 5))) return undefined;
  loaded.set(path, readTzif(data));
  return loaded.get(path);
}

/** Where the tables of a block start. The file has one block with 4-byte times, then one with 8-byte times. */
function locateTables(data: Buffer, header: number, timeSize: number) {
  const count = (i: number) => data.readUInt32BE(header + 20 + 4 * i);
  const times = header + 44;
  const indexes = times + count(3) * timeSize;
  const types = indexes + count(3);
  const names = types + count(4) * 6;
  const end = names + count(5) + count(2) * (timeSize + 4) + count(1) + count(0);
  return { times, indexes, types, names, end };
}

function readTzif(data: Buffer): Zone {
  const { times, indexes, types, names, end } = locateTables(data, locateTables(data, 0, 4).end, 8);
  const period = (index: number): Period => {
    const name = names + data.readUInt8(types + index * 6 + 5);
    return { name: data.toString("latin1", name, data.indexOf(0, name)), offset: data.readInt32BE(types + index * 6) };
  };
  const changes = Array.from({ length: types - indexes }, (_, i) => ({
    from: Number(data.readBigInt64BE(times + i * 8)),
    period: period(data.readUInt8(indexes + i)),
  }));
  const rule = data.toString("latin1", end).trim();
  return {
    periods: Array.from({ length: (names - types) / 6 }, (_, i) => period(i)),
    at(seconds) {
      const change = changes.findLast(({ from }) => from <= seconds);
      return rule && change === changes.at(-1) ? applyRule(rule, seconds) : (change?.period ?? period(0));
    },
  };
}

const rulePeriod = String.raw`(<[^>]+>|[A-Za-z]+)([+-]?[\d:]+)?`;
const ruleChange = String.raw`,(M[\d.]+(?:/[+-]?[\d:]+)?)`;
const rulePattern = new RegExp(`^${rulePeriod}(?:${rulePeriod}${ruleChange}${ruleChange})?$`);

/** After its last listed change, a zone follows a rule such as `CET-1CEST,M3.5.0,M10.5.0/3`. */
function applyRule(rule: string, seconds: number): Period {
  const [, name, west = "0", summerName, summerWest, starts, ends] = rulePattern.exec(rule) ?? [];
  if (name === undefined) throw unsupported(`the time zone rule ${quote(rule)}`);
  const standard = { name: name.replace(/[<>]/g, ""), offset: -clockSeconds(west) };
  if (!summerName || !starts || !ends) return standard;
  const offset = summerWest ? -clockSeconds(summerWest) : standard.offset + 3600;
  const { year } = clockAt(seconds);
  const [start, end] = [changeIn(year, starts) - standard.offset, changeIn(year, ends) - offset];
  const isSummer = start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
  return isSummer ? { name: summerName.replace(/[<>]/g, ""), offset } : standard;
}

function clockSeconds(text: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = text.replace(/^[+-]/, "").split(":").map(Number);
  return (hours * 3600 + minutes * 60 + seconds) * (text.startsWith("-") ? -1 : 1);
}

/** `M3.5.0/2` is 02:00 on the fifth, or else the last, Sunday of March. */
function changeIn(year: number, change: string): number {
  const [date = "", time = "2"] = change.slice(1).split("/");
  const [month = 1, week = 1, weekday = 0] = date.split(".").map(Number);
  const first = startOfDay(year, month, 1);
  const day = first + (((weekday - clockAt(first).weekday + 7) % 7) + (week - 1) * 7) * secondsPerDay;
  return (clockAt(day).month === month ? day : day - 7 * secondsPerDay) + clockSeconds(time);
}
