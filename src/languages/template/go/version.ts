// A version as Sprig's `semver` gives it: the minor and patch numbers and a leading v are optional.

import { compareSemver, parseSemver } from "../../go/semver.ts";
import { quote } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { type Functions, fn } from "../functions/signature.ts";
import { GoStruct, Integer } from "./values.ts";

const maxVersion = 256;

export class Version extends GoStruct {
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
    const parsed = text.length <= maxVersion ? parseSemver(text) : undefined;
    if (!parsed) throw new TemplateError(`${quote(text.slice(0, maxVersion))} is not a semantic version`);
    this.numbers = parsed.numbers;
    this.prerelease = parsed.prerelease;
    this.#metadata = parsed.metadata;
    this.#original = text;
  }

  override text(): string {
    return (
      this.numbers.join(".") + (this.prerelease && `-${this.prerelease}`) + (this.#metadata && `+${this.#metadata}`)
    );
  }

  compare(other: Version): number {
    return compareSemver(this, other);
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
