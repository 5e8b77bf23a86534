// Kubernetes' IP addresses and CIDR ranges.
import { CelScalar, type CelValue, celFunc } from "@bufbuild/cel";
import { formatIpAddress, type IpAddress, isMappedIPv4, parseIpAddress } from "../../jmespath/address.ts";
import { method } from "../functions/method.ts";
import { opaqueType } from "../functions/opaque.ts";

const { BOOL, DYN, STRING } = CelScalar;

type Range = IpAddress & { prefix: number };

const isSame = (left: IpAddress, right: IpAddress) => left.width === right.width && left.bits === right.bits;
const ip = opaqueType<IpAddress>("net.IP", isSame);
const cidr = opaqueType<Range>("net.CIDR", (left, right) => isSame(left, right) && left.prefix === right.prefix);

function parseIp(text: string): IpAddress | undefined {
  const address = parseIpAddress(text);
  return address && !isMappedIPv4(address) ? address : undefined;
}

function parseCidr(text: string): Range | undefined {
  const [, host = "", prefix] = /^([^/]*)\/(0|[1-9]\d*)$/.exec(text) ?? [];
  const address = parseIp(host);
  return address && Number(prefix) <= address.width ? { ...address, prefix: Number(prefix) } : undefined;
}

function ipOf(value: CelValue): IpAddress {
  const address = typeof value === "string" ? parseIp(value) : ip.unwrap(value);
  if (!address) throw new Error("this string is not an IP address");
  return address;
}

function cidrOf(value: CelValue): Range {
  const range = typeof value === "string" ? parseCidr(value) : cidr.unwrap(value);
  if (!range) throw new Error("this string is not a CIDR range");
  return range;
}

function masked({ width, bits }: IpAddress, prefix: number): Range {
  const hostBits = BigInt(width - prefix);
  return { width, prefix, bits: (bits >> hostBits) << hostBits };
}

function contains(range: Range, address: IpAddress): boolean {
  return range.width === address.width && isSame(masked(range, range.prefix), masked(address, range.prefix));
}

const within = (address: IpAddress, ...ranges: string[]) => ranges.some((range) => contains(cidrOf(range), address));
const [unspecified, loopback, linkLocal] = [
  ["0.0.0.0/32", "::/128"],
  ["127.0.0.0/8", "::1/128"],
  ["169.254.0.0/16", "fe80::/10"],
] as const;

const classes: Record<string, (address: IpAddress) => boolean> = {
  isUnspecified: (address) => within(address, ...unspecified),
  isLoopback: (address) => within(address, ...loopback),
  isLinkLocalUnicast: (address) => within(address, ...linkLocal),
  isLinkLocalMulticast: (address) => within(address, "224.0.0.0/24") || ((address.bits >> 112n) & 0xff0fn) === 0xff02n,
  isGlobalUnicast: (address) =>
    !within(address, ...unspecified, ...loopback, ...linkLocal, "255.255.255.255/32", "224.0.0.0/4", "ff00::/8"),
};

export const addressFunctions = [
  celFunc("ip", [STRING], DYN, (text) => ip.wrap(ipOf(text))),
  celFunc("isIP", [STRING], BOOL, (text) => parseIp(text) !== undefined),
  celFunc("ip.isCanonical", [STRING], BOOL, (text) => formatIpAddress(ipOf(text)) === text),
  celFunc("string", [ip.type], STRING, (address) => formatIpAddress(ipOf(address))),
  method("family", [ip.type], (address) => (ipOf(address).width === 32 ? 4n : 6n)),
  ...Object.entries(classes).map(([name, holds]) => method(name, [ip.type], (address) => holds(ipOf(address)))),
  celFunc("cidr", [STRING], DYN, (text) => cidr.wrap(cidrOf(text))),
  celFunc("isCIDR", [STRING], BOOL, (text) => parseCidr(text) !== undefined),
  celFunc("string", [cidr.type], STRING, (range) => `${formatIpAddress(cidrOf(range))}/${cidrOf(range).prefix}`),
  method("ip", [cidr.type], (range) => ip.wrap(cidrOf(range))),
  method("prefixLength", [cidr.type], (range) => BigInt(cidrOf(range).prefix)),
  method("masked", [cidr.type], (range) => cidr.wrap(masked(cidrOf(range), cidrOf(range).prefix))),
  method("containsIP", [cidr.type, DYN], (range, address) => contains(cidrOf(range), ipOf(address))),
  method("containsCIDR", [cidr.type, DYN], (outer, inner) => {
    return contains(cidrOf(outer), cidrOf(inner)) && cidrOf(outer).prefix <= cidrOf(inner).prefix;
  }),
];
