// A version as Sprig's `semver` gives it: the minor and patch numbers and a leading v are optional.

import { maxUint64 } from "../../go/parse-number.ts";
import { quote } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { type Functions, fn } from "../functions/signature.ts";
import { Integer, Struct } from "./values.ts";

export const identifiers = String.raw`[\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*`;
const versionPattern = new RegExp(
  String.raw`^v?(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-(${identifiers}))?(?:\+(${identifiers}))?$`,
);
const maxVersion = 256;

export class Version extends Struct {
  readonly numbers: readonly [bigint, bigint, bigint];
  readonly prerelease: string;
  readonly #metadata: string;
  readonly #original: string;

  /** Go's methods that make a new version give a struct, not a pointer. */
  constructor(
    text: string,
    readonly type = "*semver.Version",
  ) {
    super();
    const match = text.length <= maxVersion ? versionPattern.exec(text) : null;
    const [, major = 0, minor = 0, patch = 0, prerelease = "", metadata = ""] = match ?? [];
    this.numbers = [BigInt(major), BigInt(minor), BigInt(patch)];
    if (!match || this.numbers.some((number) => number > maxUint64) || /(^|\.)0\d+(\.|$)/.test(prerelease)) {
      throw new TemplateError(`${quote(text.slice(0, maxVersion))} is not a semantic version`);
    }
    this.prerelease = prerelease;
    this.#metadata = metadata;
    this.#original = text;
  }

  override text(): string {
    return (
      this.numbers.join(".") + (this.prerelease && `-${this.prerelease}`) + (this.#metadata && `+${this.#metadata}`)
    );
  }

  compare(other: Version): number {
    const byNumber = this.numbers.map((number, i) => order(number, other.numbers[i] ?? 0n)).find(Boolean);
    return byNumber ?? comparePrereleases(this.prerelease, other.prerelease);
  }

  override methods(): Functions {
    const [major, minor, patch] = this.numbers;
    const next = (...numbers: bigint[]) => fn([], () => new Version(numbers.join("."), "semver.Version"));
    const ofStruct = {
      Major: fn([], () => new Integer("uint64", major)),
      Minor: fn([], () => new Integer("uint64", minor)),
      Patch: fn([], () => new Integer("uint64", patch)),
      Prerelease: fn([], () => this.prerelease),
      Metadata: fn([], () => this.#metadata),
      String: fn([], () => this.text()),
      IncMajor: next(major + 1n, 0n, 0n),
      IncMinor: next(major, minor + 1n, 0n),
      IncPatch: next(major, minor, this.prerelease ? patch : patch + 1n),
    };
    if (!this.type.startsWith("*")) return ofStruct;
    return {
      ...ofStruct,
      Original: fn([], () => this.#original),
      Compare: fn(["version"], (other) => BigInt(this.compare(other))),
      Equal: fn(["version"], (other) => this.compare(other) === 0),
      LessThan: fn(["version"], (other) => this.compare(other) < 0),
      LessThanEqual: fn(["version"], (other) => this.compare(other) <= 0),
      GreaterThan: fn(["version"], (other) => this.compare(other) > 0),
      GreaterThanEqual: fn(["version"], (other) => this.compare(other) >= 0),
    };
  }
}

function order<T>(a: T, b: T): number {
  return Number(a > b) - Number(a < b);
}

/** A release comes after its prereleases. Among those, numbers come before words, and fewer parts before more. */
function comparePrereleases(a: string, b: string): number {
  if (a === "" || b === "") return order(a === "", b === "");
  const isWord = (part: string) => /\D/.test(part) || BigInt(part) > maxUint64;
  const [ours, theirs] = [a.split("."), b.split(".")];
  for (const [i, part] of ours.entries()) {
    const other = theirs[i];
    if (other === undefined) break;
    if (part === other) continue;
    return (
      order(isWord(part), isWord(other)) || (isWord(part) ? order(part, other) : order(BigInt(part), BigInt(other)))
    );
  }
  return order(ours.length, theirs.length);
}
