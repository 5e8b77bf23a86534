// Semantic versions, for Sprig and for Chainsaw. Their ranges differ, so each parses its own.
import { compare } from "../../util/collections.ts";
import { maxUint64 } from "./parse-number.ts";

export interface Semver {
  numbers: readonly [bigint, bigint, bigint];
  prerelease: string;
  metadata: string;
}

export const identifiers = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const pattern = new RegExp(String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-(${identifiers}))?(?:\+(${identifiers}))?$`);

/** A leading v, and the minor and patch numbers, are optional. */
export function parseSemver(text: string): Semver | undefined {
  const [, major, minor = 0, patch = 0, prerelease = "", metadata = ""] = pattern.exec(text) ?? [];
  if (major === undefined || /(^|\.)0\d+(\.|$)/.test(prerelease)) return undefined;
  const numbers = [BigInt(major), BigInt(minor), BigInt(patch)] as const;
  return numbers.every((number) => number <= maxUint64) ? { numbers, prerelease, metadata } : undefined;
}

/** Needs all three numbers, with no v or leading zeros. Numbers in the prerelease must fit in 64 bits. */
export function parseStrictSemver(text: string): Semver | undefined {
  const version = /^(?:(?:0|[1-9]\d{0,19})\.){2}(?:0|[1-9]\d{0,19})(?:[-+]|$)/.test(text)
    ? parseSemver(text)
    : undefined;
  return version?.prerelease.split(".").some((part) => /^\d+$/.test(part) && !isNumeric(part)) ? undefined : version;
}

/** -1, 0 or 1. */
export function compareSemver(a: Omit<Semver, "metadata">, b: Omit<Semver, "metadata">): number {
  const byNumber = a.numbers.map((number, i) => compare(number, b.numbers[i] ?? 0n)).find(Boolean);
  return byNumber ?? comparePrereleases(a.prerelease, b.prerelease);
}

const isNumeric = (part: string) => /^\d{1,20}$/.test(part) && BigInt(part) <= maxUint64;

/** A release comes after its prereleases. Among those, numbers come before words, and fewer parts before more. */
function comparePrereleases(a: string, b: string): number {
  if (a === "" || b === "") return compare(a === "", b === "");
  const [ours, theirs] = [a.split("."), b.split(".")];
  for (const [i, part] of ours.entries()) {
    const other = theirs[i];
    if (other === undefined) break;
    if (part === other) continue;
    return (
      compare(isNumeric(other), isNumeric(part)) ||
      (isNumeric(part) ? compare(BigInt(part), BigInt(other)) : compare(part, other))
    );
  }
  return compare(ours.length, theirs.length);
}
