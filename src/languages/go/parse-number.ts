// Numbers in Go's spelling. Each reader gives undefined where Go gives an error.
import { unsupported } from "./errors.ts";

export const maxInt64 = 2n ** 63n - 1n;
export const minInt64 = -(2n ** 63n);
export const maxUint64 = 2n ** 64n - 1n;

export function withinInt64(value: bigint | undefined): bigint | undefined {
  return value !== undefined && value >= minInt64 && value <= maxInt64 ? value : undefined;
}

export const clampToInt64 = (value: bigint): bigint => withinInt64(value) ?? (value < 0n ? minInt64 : maxInt64);

/** An underscore may stand only between digits, or after the base's prefix. */
function withoutUnderscores(text: string): string | undefined {
  const misplaced = /^[+-]?0x/i.test(text) ? /(?<![\da-fx])_|_(?![\da-f])/i : /(?<![\dob])_|_(?!\d)/i;
  return misplaced.test(text) ? undefined : text.replaceAll("_", "");
}

function signed(sign: string | undefined, prefix: string, digits: string): bigint {
  // Truncating avoids parsing megabytes of digits; what is left is still far out of range.
  const magnitude = BigInt(`${prefix}0${digits.replace(/^0+/, "").slice(0, 70)}`);
  return sign === "-" ? -magnitude : magnitude;
}

/** Decimal digits with an optional sign. A value out of range becomes the nearest int64. */
export function parseClampedDecimal(text: string): bigint | undefined {
  const [, sign, digits, rest] = /^([+-]?)(\d+)(.?)/s.exec(text) ?? [];
  if (digits === undefined) return undefined;
  // Go stops reading at an overflow of 64 bits, and so never sees what follows it.
  if (rest && signed("", "", digits) <= maxUint64) return undefined;
  return clampToInt64(signed(sign, "", digits));
}

export function parseOctal(text: string): bigint | undefined {
  const [, sign, digits] = /^([+-]?)([0-7]+)$/.exec(text) ?? [];
  return digits === undefined ? undefined : withinInt64(signed(sign, "0o", digits));
}

/** An integer as source code writes it: `0x1f`, `0o17`, `017`, `0b11`, `1_000`. The range is not checked. */
export function parseIntegerLiteral(text: string): bigint | undefined {
  const form = /^([+-]?)(?:0x([\da-f]+)|0b([01]+)|(?:0o(?=\d)|0)([0-7]*)|([1-9]\d*))$/i;
  const match = form.exec(withoutUnderscores(text) ?? "");
  if (!match) return undefined;
  const [, sign, hex, binary, octal, decimal] = match;
  if (hex !== undefined) return signed(sign, "0x", hex);
  if (binary !== undefined) return signed(sign, "0b", binary);
  return decimal === undefined ? signed(sign, "0o", octal ?? "") : signed(sign, "", decimal);
}

export function parseFloat64(text: string): number | undefined {
  if (/^nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  const plain = withoutUnderscores(text) ?? "";
  const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(plain) ? Number(plain) : parseHexFloat(plain);
  return Number.isFinite(value) ? value : undefined;
}

function parseHexFloat(text: string): number | undefined {
  const [, sign, whole = "", fraction = "", power] =
    /^([+-]?)0x([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i.exec(text) ?? [];
  if (whole + fraction === "") return undefined;
  const exponent = Number(power) - 4 * fraction.length;
  if (Math.abs(exponent) > 1000 || whole.length + fraction.length > 64) {
    throw unsupported("hexadecimal floats of extreme size or length");
  }
  const scale = Number(1n << BigInt(Math.abs(exponent)));
  const mantissa = Number(BigInt(`0x${whole}${fraction}`)) * (sign === "-" ? -1 : 1);
  return exponent < 0 ? mantissa / scale : mantissa * scale;
}

/** `digits` times ten to the power of `exponent`. */
export interface Decimal {
  digits: bigint;
  exponent: number;
}

export const tenTo = (power: number) => 10n ** BigInt(power);

/** The digits of both at the lower exponent, and that exponent. */
export function aligned(left: Decimal, right: Decimal): [bigint, bigint, number] {
  const exponent = Math.min(left.exponent, right.exponent);
  return [left.digits * tenTo(left.exponent - exponent), right.digits * tenTo(right.exponent - exponent), exponent];
}
