// Version constraints in Sprig's dialect, which differs from npm's in commas, `!=`, prereleases and `~0.0.0`.

import { compareSemver, identifiers } from "../../go/semver.ts";
import { quote } from "../../go/text.ts";
import { TemplateError } from "../errors.ts";
import { Version } from "../go/version.ts";
import { type Functions, fn } from "./signature.ts";

interface Bound {
  operator: string;
  /** With zeros in place of what is missing or a wildcard. */
  version: Version;
  /** How many of the three numbers were given. */
  given: number;
}

const space = String.raw`[ \t\n\f\r]`;
const number = String.raw`[\dxX*|]+`;
const loose = String.raw`v?${number}(?:\.${number}){0,2}(?:-${identifiers})?(?:\+${identifiers})?`;
const hyphenRange = new RegExp(`${space}*(${loose})${space}+-${space}+(${loose})${space}*`, "g");
const boundPattern = new RegExp(
  `(?:^${space}*|(?<!^)(?:${space}*,${space}*|${space}+))(?:(!=|[<>]=?|=[<>]?|~>?|\\^)${space}*)?(${loose})(?:${space}+$)?`,
  "gy",
);
const maxConstraint = 512;
const maxAlternatives = 32;

function readBound(operator: string, text: string): Bound {
  const [, core = "", prerelease = ""] = /^v?([^+-]+)(-[^+]+)?/.exec(text) ?? [];
  const parts = core.split(".");
  const wildcard = parts.findIndex((part) => /^[xX*]$/.test(part));
  const given = wildcard < 0 ? parts.length : wildcard;
  const version = new Version(given === 3 ? text : (parts.slice(0, given).join(".") || "0") + prerelease);
  return { operator, version, given };
}

/** Alternatives, each of which is bounds that must all hold. */
function readConstraint(constraint: string): Bound[][] {
  if (constraint.length > maxConstraint) throw new TemplateError(`the constraint is over ${maxConstraint} bytes`);
  const alternatives = constraint.replace(hyphenRange, ">= $1, <= $2 ").split("||");
  if (alternatives.length > maxAlternatives) throw new TemplateError(`there are over ${maxAlternatives} alternatives`);
  return alternatives.map((alternative) => {
    const bounds = [...alternative.matchAll(boundPattern)];
    if (alternative === "" || bounds.map(([text]) => text).join("") !== alternative) {
      throw new TemplateError(`${quote(constraint)} is not a version constraint`);
    }
    return bounds.map(([, operator = "=", text = ""]) => readBound(operator, text));
  });
}

function holds({ operator, version: bound, given }: Bound, version: Version): boolean {
  const order = compareSemver(version, bound);
  const agreesIn = (count: number) => bound.numbers.slice(0, count).every((n, i) => n === version.numbers[i]);
  const [major, minor, patch] = bound.numbers;
  const isAnyVersion = major + minor + patch === 0n && (given === 0 || given === 3);
  const inTildeRange = order >= 0 && (isAnyVersion || agreesIn(given === 1 ? 1 : 2));
  const isPartial = given === 1 || given === 2;
  switch (operator) {
    case "=":
      return given === 3 ? order === 0 : inTildeRange;
    case "!=":
      if (!isPartial) return order !== 0;
      return !agreesIn(given) || (given === 2 && version.prerelease !== bound.prerelease);
    case ">":
      return order > 0 && !(isPartial && agreesIn(given));
    case "<":
      return order < 0;
    case ">=":
    case "=>":
      return order >= 0;
    case "<=":
    case "=<":
      return order <= 0 || (agreesIn(given || 2) && given < 3);
    case "^":
      if (major > 0n || given === 1) return order >= 0 && agreesIn(1);
      return order >= 0 && agreesIn(minor > 0n || given === 2 ? 2 : 3);
    default:
      return inTildeRange;
  }
}

function satisfies(constraint: string, text: string): boolean {
  const alternatives = readConstraint(constraint);
  const version = new Version(text);
  return alternatives.some((bounds) => {
    const admitted = version.prerelease === "" || bounds.some((bound) => bound.version.prerelease !== "");
    return admitted && bounds.every((bound) => holds(bound, version));
  });
}

export const semver: Functions = {
  semver: fn(["string"], (text) => new Version(text)),
  semverCompare: fn(["string", "string"], satisfies),
};
