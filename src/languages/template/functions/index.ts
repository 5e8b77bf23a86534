import { didYouMean } from "../../../util/spelling.ts";
import { TemplateError } from "../errors.ts";
import { builtins } from "./builtins.ts";
import { casing } from "./casing.ts";
import { comparisons } from "./comparisons.ts";
import { conversions } from "./conversions.ts";
import { cryptography } from "./cryptography.ts";
import { dates } from "./dates.ts";
import { decimals } from "./decimals.ts";
import { defaults } from "./defaults.ts";
import { dicts } from "./dicts.ts";
import { encodings } from "./encodings.ts";
import { environment } from "./environment.ts";
import { lists } from "./lists.ts";
import { math } from "./math.ts";
import { passwords } from "./passwords.ts";
import { paths } from "./paths.ts";
import { random } from "./random.ts";
import { regexes } from "./regexes.ts";
import { semver } from "./semver.ts";
import type { TemplateFunction } from "./signature.ts";
import { strings } from "./strings.ts";
import { urls } from "./urls.ts";

/** Sprig has these and we do not. They parse, so that a branch which is not taken may name them. */
const lacking = [
  "bcrypt",
  "htpasswd",
  "getHostByName",
  "buildCustomCert",
  "genCA",
  "genCAWithKey",
  "genSelfSignedCert",
  "genSelfSignedCertWithKey",
  "genSignedCert",
  "genSignedCertWithKey",
];

const helmOnly = ["toYaml", "fromYaml", "include", "tpl", "required", "lookup"];

const groups = [
  builtins,
  casing,
  comparisons,
  conversions,
  cryptography,
  dates,
  decimals,
  defaults,
  dicts,
  encodings,
  environment,
  lists,
  math,
  passwords,
  paths,
  random,
  regexes,
  semver,
  strings,
  urls,
];

const functions: ReadonlyMap<string, TemplateFunction> = new Map(groups.flatMap((group) => Object.entries(group)));

export function checkFunctionName(name: string): void {
  if (!lacking.includes(name)) findFunction(name);
}

export function findFunction(name: string): TemplateFunction {
  const found = functions.get(name);
  if (found) return found;
  if (lacking.includes(name)) throw new TemplateError(`seatrial does not support the Sprig function ${name}`);
  const hint = helmOnly.includes(name)
    ? "; it belongs to Helm, and kuttl has only Sprig's"
    : didYouMean(name, [...functions.keys(), ...lacking]);
  throw new TemplateError(`there is no function "${name}"${hint}`);
}
