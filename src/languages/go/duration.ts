// Go's durations, such as `1h30m` and `-1.5s`, in nanoseconds.
import { GoFailure } from "./errors.ts";
import { withinInt64 } from "./parse-number.ts";
import { encode, quote } from "./text.ts";

export const second = 1_000_000_000n;
export const minute = 60n * second;
export const hour = 60n * minute;

const microseconds = encode("\u00b5s");
const units = new Map([
  ["ns", 1n],
  ["us", 1000n],
  [microseconds, 1000n],
  [encode("\u03bcs"), 1000n],
  ["ms", 1_000_000n],
  ["s", second],
  ["m", minute],
  ["h", hour],
]);

export function parseDuration(text: string): bigint {
  const invalid = () => new GoFailure(`${quote(text)} is not a duration; the units are ns, us, ms, s, m and h`);
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0n;
  let total = 0n;
  let read = 0;
  for (const [part, whole = "", fraction = "", name = ""] of unsigned.matchAll(
    /(?=\.?\d)(\d*)(?:\.(\d*))?([^\d.]*)/gy,
  )) {
    const unit = units.get(name);
    if (unit === undefined) throw invalid();
    total += BigInt(whole.replace(/^0+/, "").slice(0, 20)) * unit + fractionOf(unit, fraction);
    read += part.length;
  }
  const duration = withinInt64(text.startsWith("-") ? -total : total);
  if (read === 0 || read < unsigned.length || duration === undefined) throw invalid();
  return duration;
}

/** Go works this out in floats, from as many digits as fit in 63 bits. */
function fractionOf(unit: bigint, digits: string): bigint {
  let numerator = 0n;
  let denominator = 1;
  for (const digit of digits) {
    const longer = numerator * 10n + BigInt(digit);
    if (longer > 2n ** 63n) break;
    numerator = longer;
    denominator *= 10;
  }
  return BigInt(Math.trunc(Number(numerator) * (Number(unit) / denominator)));
}

export function formatDuration(duration: bigint): string {
  if (duration < 0n) return `-${formatDuration(-duration)}`;
  if (duration === 0n) return "0s";
  if (duration < 1000n) return `${duration}ns`;
  if (duration < 1_000_000n) return `${Number(duration) / 1e3}${microseconds}`;
  if (duration < second) return `${Number(duration) / 1e6}ms`;
  const hours = duration >= hour ? `${duration / hour}h` : "";
  const minutes = duration >= minute ? `${(duration % hour) / minute}m` : "";
  return `${hours}${minutes}${(Number(duration % minute) / 1e9).toFixed(9).replace(/\.?0+$/, "")}s`;
}
