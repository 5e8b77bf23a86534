// Go's duration syntax, such as `1h30m` and `-1.5s`.

export const millisecond = 1_000_000n;
export const second = 1000n * millisecond;
export const minute = 60n * second;
export const hour = 60n * minute;

// Go takes both the micro sign and the Greek mu.
const units = new Map(
  Object.entries({ ns: 1n, us: 1000n, µs: 1000n, μs: 1000n, ms: millisecond, s: second, m: minute, h: hour }),
);
const part = /(?=\.?\d)(\d*)(?:\.(\d*))?([^\d.]*)/gy;

/** Undefined if the text is not a duration. The result may not fit in Go's 64 bits. */
export function parseNanoseconds(text: string): bigint | undefined {
  const unsigned = text.replace(/^[+-]/, "");
  if (unsigned === "0") return 0n;
  let total = 0n;
  let read = 0;
  for (const [{ length }, whole = "", fraction = "", name = ""] of unsigned.matchAll(part)) {
    const unit = units.get(name);
    if (unit === undefined) return undefined;
    // Twenty digits are already out of range, and millions would be slow to convert.
    total += BigInt(whole.replace(/^0+/, "").slice(0, 20)) * unit + fractionOf(unit, fraction);
    read += length;
  }
  if (read === 0 || read < unsigned.length) return undefined;
  return text.startsWith("-") ? -total : total;
}

/** Go computes this in floats, from as many digits as fit in 63 bits. */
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

/** Milliseconds, from a flag or a field: a duration without a sign, or a bare number of seconds. */
export function parseDuration(text: string): number | undefined {
  const nanoseconds = /^[+-]/.test(text) ? undefined : parseNanoseconds(/^[\d.]+$/.test(text) ? `${text}s` : text);
  return nanoseconds === undefined ? undefined : Number(nanoseconds) / 1e6;
}
