const isoTime = /^(\d{4})[-/](\d\d)[-/](\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/i;

export const timeAdvice = "a time such as 2026-01-31T09:30:00Z";

/** Milliseconds from ISO 8601. With no zone it is UTC, so that every machine reads it alike. */
export function parseTime(text: string): number | undefined {
  const [, year, month, day, clock = "00:00", seconds = ":00", zone = "Z"] = isoTime.exec(text.trim()) ?? [];
  const offset = /^[+-]/.test(zone) ? `${zone.slice(0, 3)}:${zone.length > 3 ? zone.slice(-2) : "00"}` : "Z";
  const time = Date.parse(`${year}-${month}-${day}T${clock}${seconds.replace(",", ".")}${offset}`);
  // Date.parse takes the 30th of February.
  const dayExists = new Date(`${year}-${month}-${day}`).getUTCDate() === Number(day);
  return Number.isNaN(time) || !dayExists ? undefined : time;
}
