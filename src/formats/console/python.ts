// What an unquoted scalar is to PyYAML, and how Python then prints it: that is what overwatcher types.

export type PythonValue = null | boolean | bigint | number | string;

const words = new Map<string, PythonValue>([
  ...["", "~", "null", "Null", "NULL"].map((word) => [word, null] as const),
  ..."yes Yes YES true True TRUE on On ON".split(" ").map((word) => [word, true] as const),
  ..."no No NO false False FALSE off Off OFF".split(" ").map((word) => [word, false] as const),
]);

const integer = /^[-+]?(?:0b[01_]+|0[0-7_]+|0|[1-9][\d_]*(?::[0-5]?\d)*|0x[\da-fA-F_]+)$/;
const float =
  /^(?:[-+]?\d[\d_]*\.[\d_]*(?:[eE][-+]\d+)?|\.\d[\d_]*(?:[eE][-+]\d+)?|[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*)$/;
const timestamp =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(?:(Z)|([-+])(\d\d?)(?::(\d\d))?))?$/;
// Python refuses to print longer integers.
const mostDigits = 4300;

export function resolvePlain(text: string): PythonValue {
  const word = words.get(text);
  if (word !== undefined) return word;
  if (text.length > mostDigits) return text;
  const isNegative = text.startsWith("-");
  const parts = text.replace(/^[-+]|_/g, "").split(":");
  if (integer.test(text) && !/^0[bx]$/.test(parts[0] ?? "")) {
    const size = parts.length > 1 ? sexagesimal(parts) : BigInt(`${parts[0]}`.replace(/^0(?=\d)/, "0o"));
    return isNegative ? -size : size;
  }
  if (float.test(text)) return (isNegative ? -1 : 1) * parts.reduce((sum, part) => sum * 60 + Number(part), 0);
  if (/^[-+]?\.(?:inf|Inf|INF)$/.test(text)) return isNegative ? -Infinity : Infinity;
  return /^\.(?:nan|NaN|NAN)$/.test(text) ? Number.NaN : printTimestamp(text);
}

const sexagesimal = (parts: string[]) => parts.reduce((sum, part) => sum * 60n + BigInt(part), 0n);

function printTimestamp(text: string): string {
  const [found, year, month, day, hour, minute, second, fraction = "", utc, sign, zoneHour, zoneMinute] =
    timestamp.exec(text) ?? [];
  if (!found) return text;
  const two = (digits = "0") => digits.padStart(2, "0");
  const micros = fraction.slice(0, 6).padEnd(6, "0");
  const zone = utc || sign ? `${sign ?? "+"}${two(zoneHour)}:${two(zoneMinute)}`.replace("-00:00", "+00:00") : "";
  return `${year}-${two(month)}-${two(day)} ${two(hour)}:${minute}:${second}${Number(micros) ? `.${micros}` : ""}${zone}`;
}

export function printPython(value: PythonValue): string {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "number") return String(value);
  if (!Number.isFinite(value)) return String(value).replace("Infinity", "inf").toLowerCase();
  if (value !== 0 && (Math.abs(value) < 1e-4 || Math.abs(value) >= 1e16)) {
    return value.toExponential().replace(/e([-+])(\d)$/, "e$10$2");
  }
  return `${Object.is(value, -0) ? "-" : ""}${value}${Number.isInteger(value) ? ".0" : ""}`;
}
