const date = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)?)?$/;

/** A timestamp in one of go-yaml's layouts, as Go writes it in JSON; undefined for any other text. */
export function toRfc3339(text: string): string | undefined {
  const match = date.exec(text);
  if (!match) return undefined;
  const [, year, month, day, separator = " ", hour, minute, second, fraction = "", zone] = match;
  // A `T` needs a zone, and a space forbids one.
  if (separator.startsWith(" ") === (zone !== undefined)) return undefined;
  const two = (digits = "0") => digits.padStart(2, "0");
  const clock = `${year}-${two(month)}-${two(day)}T${two(hour)}:${two(minute)}:${two(second)}`;
  if (!new Date(`${clock}Z`).toJSON()?.startsWith(clock)) return undefined;
  const nanoseconds = `.${fraction.slice(0, 9)}`.replace(/\.?0*$/, "");
  return clock + nanoseconds + (zone === undefined || zone.endsWith("00:00") ? "Z" : zone);
}
