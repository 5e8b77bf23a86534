// IP addresses as Go reads and writes them.
import { isIPv4, isIPv6 } from "node:net";

export interface IpAddress {
  width: 32 | 128;
  bits: bigint;
}

const maxAddress = 45;

/** Undefined for an address with a zone too. */
export function parseIpAddress(text: string): IpAddress | undefined {
  if (isIPv4(text)) return { width: 32, bits: BigInt(`0x${Buffer.from(text.split(".").map(Number)).toString("hex")}`) };
  if (text.length > maxAddress || text.includes("%") || !isIPv6(text)) return undefined;
  const [head = "", tail = ""] = text.split("::").map((half) => half.split(":").map(hexOfGroup).join(""));
  return { width: 128, bits: BigInt(`0x${head}${tail.padStart(32 - head.length, "0")}`) };
}

function hexOfGroup(group: string): string {
  if (group.includes(".")) return Buffer.from(group.split(".").map(Number)).toString("hex");
  return group === "" ? "" : group.padStart(4, "0");
}

export const isMappedIPv4 = ({ width, bits }: IpAddress) => width === 128 && bits >> 32n === 0xffffn;

export function formatIpAddress({ width, bits }: IpAddress): string {
  const hex = bits.toString(16).padStart(width / 4, "0");
  if (width === 32) return Buffer.from(hex, "hex").join(".");
  // A URL writes its host in the canonical form of RFC 5952.
  return new URL(`http://[${hex.replace(/(.{4})(?!$)/g, "$1:")}]`).hostname.slice(1, -1);
}
