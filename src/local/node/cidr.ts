// Ranges of IPv4 addresses, as numbers.

export type Range = [first: number, last: number];

export const formatAddress = (number: number) => [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join(".");

/** Of a CIDR block, or of one address. */
export function rangeOf(cidr: string): Range {
  const [base = "", bits = "32"] = cidr.split("/");
  const size = 2 ** (32 - Number(bits));
  const first = Math.floor(base.split(".").reduce((sum, part) => sum * 256 + Number(part), 0) / size) * size;
  return [first, first + size - 1];
}

/** The API server takes address 1 of the Services' range, and by custom the DNS server takes address 10. */
export const addressIn = (cidr: string, index: number): string => formatAddress(rangeOf(cidr)[0] + index);
