// Version ranges as Chainsaw reads them, which is not as npm or Helm do: strict versions, six comparisons, `x` for
// the last parts, a space for "and" and `||` for "or".
import { compareSemver, parseStrictSemver, type Semver } from "../../go/semver.ts";
import { BadArgument, type Builtins, fn } from "./signature.ts";

type Test = (version: Semver) => boolean;

const zero: Semver = { numbers: [0n, 0n, 0n], prerelease: "", metadata: "" };
const badRange = () => new BadArgument('the range is not of the form ">=1.2.0 <2.0.0 || 3.x"');

const operators = ["", "=", "==", "!", "!=", "<", "<=", ">", ">="];

function comparison(operator: string, text: string): Test {
  const bound = parseStrictSemver(text);
  if (!operators.includes(operator) || !bound) throw badRange();
  const allowed = operator.startsWith("!") ? "<>" : operator || "=";
  return (version) => allowed.includes("<=>".charAt(compareSemver(version, bound) + 1));
}

function testsOf(term: string): Test[] {
  const [, written = "", text = ""] = /^(\D*)(.*)$/s.exec(term) ?? [];
  const operator = written.trim();
  if (!term.includes("x")) return [comparison(operator, text)];
  const filled = text.replace(".x.x", ".x").replace(".x", ".0");
  const lowest = filled.split(".").length === 2 ? `${filled}.0` : filled;
  const raised = text.endsWith(".x") ? text.split(".").length - 2 : -1;
  const bump = (part: string, i: number) => (i === raised && /^\d+$/.test(part) ? BigInt(part) + 1n : part);
  const next = raised === 0 || raised === 1 ? lowest.split(".").map(bump).join(".") : "";
  if (operator === ">") return [comparison(">=", next)];
  if (operator === "<=") return [comparison("<", next)];
  if (operator === ">=" || operator === "<") return [comparison(operator, lowest)];
  // No version is both, so in Chainsaw `!=1.x` never holds.
  if (operator === "!" || operator === "!=") return [comparison("<", lowest), comparison(">=", next)];
  return operators.includes(operator) ? [comparison(">=", lowest), comparison("<", next)] : [comparison("", lowest)];
}

function parseRange(range: string): Test[][] {
  // A space after a comparison does not end a term, and a term of one character is dropped.
  const terms = (range.match(/(?:[<>=] *|[^ ])+/g) ?? []).filter((term) => term.length > 1);
  const alternatives: Test[][] = [[]];
  for (const term of terms) {
    if (term === "||") alternatives.push([]);
    else alternatives.at(-1)?.push(...testsOf(term.replaceAll(" ", "")));
  }
  if (alternatives.some((tests) => tests.length === 0)) throw badRange();
  return alternatives;
}

export const semver: Builtins = {
  semver_compare: fn(["string", "string"], function (text, range) {
    const version = parseStrictSemver(text);
    if (!version) this.hint('semver_compare() takes what is not strictly a version, such as "v1.2.3", for 0.0.0');
    return parseRange(range).some((tests) => tests.every((test) => test(version ?? zero)));
  }),
};
