// A version as Sprig's `semver` gives it: the minor and patch numbers and a leading v are optional.

import { parseSemver } from "../../go/semver.ts";
import { quote } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { GoStruct } from "./values.ts";

const maxVersion = 256;

export class Version extends GoStruct {
  readonly numbers: readonly [bigint, bigint, bigint];
  readonly prerelease: string;
  readonly metadata: string;

  /** Go's methods that make a new version give a struct, not a pointer. */
  constructor(
    readonly original: string,
    readonly type = "*semver.Version",
  ) {
    super();
    const parsed = original.length <= maxVersion ? parseSemver(original) : undefined;
    if (!parsed) throw new TemplateError(`${quote(original.slice(0, maxVersion))} is not a semantic version`);
    this.numbers = parsed.numbers;
    this.prerelease = parsed.prerelease;
    this.metadata = parsed.metadata;
  }

  override text(): string {
    return this.numbers.join(".") + (this.prerelease && `-${this.prerelease}`) + (this.metadata && `+${this.metadata}`);
  }
}
