import { getOrInsert } from "../../../util/collections.ts";
import { attempt } from "../../../util/errors.ts";
import { spend } from "../limits.ts";

const formats = new Map<string, Intl.DateTimeFormat>();
const stepsToUseFormat = 20;
const stepsToMakeFormat = 500;

/** Seconds east of UTC at an instant, in a zone such as `Europe/Paris`, `-08:00` or `Local`. */
export function offsetInZone(zone: string, epochSeconds: number): number {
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
