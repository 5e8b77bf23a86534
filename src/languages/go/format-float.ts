// Go's %e, %f and %g. JavaScript's own toFixed rounds ties up, not to even, and gives up at 1e21.

/** The number 0.DIGITS times ten to the power of `point`, with no zero at either end of the digits. */
interface Digits {
  digits: string;
  point: number;
}

/** Charges the caller's step limit before slow work is done. */
type Spend = (steps: number) => void;

const zero: Digits = { digits: "", point: 1 };

/** The fewest digits that read back as the same number. */
export function shortestDigits(magnitude: number): Digits {
  const [mantissa = "", exponent] = magnitude.toExponential().split("e");
  return magnitude === 0 ? zero : { digits: mantissa.replace(".", ""), point: Number(exponent) + 1 };
}

function scaled(integer: bigint, exponent: number): Digits {
  const all = integer.toString();
  return integer === 0n ? zero : { digits: all.replace(/(?<!0)0+$/, ""), point: all.length + exponent };
}

function exactDigits(magnitude: number, spend: Spend): Digits {
  let doublings = 0;
  let whole = magnitude;
  for (; !Number.isInteger(whole); whole *= 2) doublings++;
  spend(doublings / 8);
  return scaled(BigInt(whole) * 5n ** BigInt(doublings), -doublings);
}

function round({ digits, point }: Digits, keep: number): Digits {
  if (keep >= digits.length) return { digits, point };
  if (keep < 0) return zero;
  const kept = BigInt(digits.slice(0, keep));
  const dropped = digits.slice(keep);
  const up = dropped === "5" ? kept % 2n === 1n : dropped > "5";
  return scaled(up ? kept + 1n : kept, point - keep);
}

function withFraction(whole: string, fraction: string, places: number): string {
  const padded = fraction.padEnd(places, "0");
  return padded === "" ? whole : `${whole}.${padded}`;
}

export function plain({ digits, point }: Digits, places = 0): string {
  if (point <= 0) return withFraction("0", "0".repeat(-point) + digits, places);
  return withFraction(digits.slice(0, point).padEnd(point, "0"), digits.slice(point), places);
}

function scientific({ digits, point }: Digits, places = 0): string {
  const exponent = `${point < 1 ? "-" : "+"}${String(Math.abs(point - 1)).padStart(2, "0")}`;
  return `${withFraction(digits[0] ?? "0", digits.slice(1), places)}e${exponent}`;
}

function general(number: Digits, significant = 6): string {
  return number.point < -3 || number.point > significant ? scientific(number) : plain(number);
}

export function formatMagnitude(magnitude: number, style: string, precision: number | undefined, spend: Spend): string {
  if (style === "g") {
    if (precision === undefined) return general(shortestDigits(magnitude));
    const significant = Math.max(precision, 1);
    return general(round(exactDigits(magnitude, spend), significant), significant);
  }
  const places = precision ?? 6;
  const exact = exactDigits(magnitude, spend);
  return style === "e"
    ? scientific(round(exact, places + 1), places)
    : plain(round(exact, exact.point + places), places);
}

export function withSign(value: number, format: (magnitude: number) => string): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  return (value < 0 || Object.is(value, -0) ? "-" : "") + format(Math.abs(value));
}

/** Go's `%g`. */
export const formatShortest = (value: number): string => withSign(value, (size) => general(shortestDigits(size)));

/** The number with the fewest digits that rounds to the same float32. */
export function shortestFloat32(single: number): number {
  const roundings = Array.from({ length: 9 }, (_, i) => Number(single.toPrecision(i + 1)));
  return roundings.find((rounded) => Object.is(Math.fround(rounded), single)) ?? single;
}
