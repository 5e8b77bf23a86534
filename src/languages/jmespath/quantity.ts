// Kubernetes' quantities, such as `100m` and `1.5Gi`.
import { compare } from "../../util/collections.ts";
import type { Decimal } from "../go/parse-number.ts";
import { aligned, tenTo } from "../go/parse-number.ts";
import { FatalError } from "./errors.ts";

/** How a value is split between its digits and its exponent shows in some results. */
export interface Quantity extends Decimal {
  style: "decimal" | "binary" | "exponent";
  /** Kubernetes holds it as a big decimal, and then never calls it an integer. */
  isBig: boolean;
}

const decimalSuffixes = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const binarySuffixes = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const nano = -9;
const largestBinary = 2n ** 63n - 1n;
const maxDigits = 1000;

const fitsInt64 = (value: bigint) => BigInt.asIntN(64, value) === value;
const magnitude = (value: bigint) => (value < 0n ? -value : value);

export function parseQuantity(text: string): Quantity | undefined {
  const [, sign, whole = "", fraction = "", suffix] =
    /^([+-]?)(\d*)(?:\.(\d*))?([numkMGTPE]|[KMGTPE]i|[eE][+-]?\d+|)$/.exec(text) ?? [];
  if (suffix === undefined || text === "") return undefined;
  const style = decimalSuffixes.includes(suffix) ? "decimal" : binarySuffixes.includes(suffix) ? "binary" : "exponent";
  const bits = style === "binary" ? binarySuffixes.indexOf(suffix) * 10 : 0;
  const power = style === "exponent" ? Number(suffix.slice(1)) : bits ? 0 : decimalSuffixes.indexOf(suffix) * 3 + nano;
  if (text.length > maxDigits || Math.abs(power) > maxDigits) {
    throw new FatalError(`seatrial does not support quantities of more than ${maxDigits} digits`);
  }
  const width = (whole.replace(/^0+/, "") || "0").length + fraction.length;
  const exponent = power - fraction.length;
  const size = BigInt(whole + fraction) << BigInt(bits);
  const signed = (digits: bigint) => (sign === "-" ? -digits : digits);
  const isSmall = style === "binary" ? !fraction && width + (bits * 3) / 10 <= 14 : width <= 18 && exponent >= nano;
  if (isSmall) return { digits: signed(size), exponent, style, isBig: false };

  if (whole + fraction === "") return undefined;
  if (size === 0n) return { digits: 0n, exponent, style, isBig: true };
  const unit = tenTo(Math.abs(exponent - nano));
  const nanos = exponent >= nano ? size * unit : (size + unit - 1n) / unit;
  if (style === "binary" && nanos > largestBinary * tenTo(-nano)) {
    return { digits: signed(largestBinary), exponent: 0, style, isBig: true };
  }
  const isFraction = style === "binary" && nanos < tenTo(-nano);
  return { digits: signed(nanos), exponent: nano, style: isFraction ? "decimal" : style, isBig: true };
}

export function formatQuantity({ digits, exponent, style }: Quantity): string {
  if (digits === 0n) return "0";
  const unit = tenTo(Math.abs(exponent));
  let whole = exponent >= 0 ? digits * unit : digits % unit === 0n ? digits / unit : 0n;
  if (style === "binary" && magnitude(whole) >= 1024n) {
    let steps = 0;
    for (; whole % 1024n === 0n; whole /= 1024n) steps++;
    return `${whole}${binarySuffixes[steps] ?? ""}`;
  }
  let [number, power] = [digits, exponent];
  for (; number % 10n === 0n; number /= 10n) power++;
  for (; power % 3 !== 0; power--) number *= 10n;
  if (style === "exponent") return power === 0 ? `${number}` : `${number}e${power}`;
  return `${number}${decimalSuffixes[(power - nano) / 3] ?? ""}`;
}

export function compareQuantities(left: Quantity, right: Quantity): number {
  const [a, b] = aligned(left, right);
  return compare(a, b);
}

export function addQuantities(left: Quantity, right: Quantity): Quantity {
  const style = left.digits === 0n ? right.style : left.style;
  const isBig = left.isBig || right.isBig;
  if (!isBig && right.digits === 0n) return { ...left, style };
  if (!isBig && left.digits === 0n) return right;
  const [a, b, exponent] = aligned(left, right);
  return { digits: a + b, exponent, style, isBig: isBig || ![a, b, a + b].every(fitsInt64) };
}

export const negated = (quantity: Quantity): Quantity => ({ ...quantity, digits: -quantity.digits });

export function multiplyQuantities(left: Quantity, right: Quantity): Quantity {
  return { ...left, digits: left.digits * right.digits, exponent: left.exponent + right.exponent, isBig: true };
}

/** Rounds towards zero, at the last place of the finer of the two. */
export function divideQuantities(left: Quantity, right: Quantity): Quantity {
  const [a, b, exponent] = aligned(left, right);
  const digits = exponent < 0 ? (a * tenTo(-exponent)) / b : a / (b * tenTo(exponent));
  return { ...left, digits, exponent, isBig: true };
}

/** Go's `math.Pow10`, which multiplies two rounded powers. */
function powerOfTen(exponent: number): number {
  const size = Math.abs(exponent);
  const [coarse, fine] = [Number(`1e${Math.sign(exponent) * (size - (size % 32))}`), Number(`1e${size % 32}`)];
  return exponent < 0 ? coarse / fine : coarse * fine;
}

export function approximate({ digits, exponent }: Quantity): number {
  return Number(digits) * powerOfTen(exponent);
}

export function exactInteger({ digits, exponent, isBig }: Quantity): bigint | undefined {
  const value = isBig || exponent < 0 ? undefined : digits * tenTo(exponent);
  return value !== undefined && fitsInt64(value) ? value : undefined;
}
