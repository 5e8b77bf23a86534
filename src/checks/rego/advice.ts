// Warnings about Rego that compiles, but would pass without testing what its author meant.
import type { Warn } from "../../data/errors.ts";
import { didYouMean, likelySpelling } from "../../data/spelling.ts";
import { type Module, sourceOfName, startOf } from "./module.ts";
import { mayReach, type Rule } from "./outline.ts";
import { isTestName, testPrefixes } from "./results.ts";

const dataPaths = [
  ["data", "resources"],
  ["data", "test", "params"],
];

// The names that conftest and Gatekeeper run.
const namesElsewhere = ["deny", "violation", "warn"];

/** `own` are the module's rules, and `all` those of every module. */
export function advise(module: Module, own: readonly Rule[], all: readonly Rule[], warn: Warn): void {
  const references = own.flatMap((rule) => rule.references).filter(([root]) => root === "data");
  let hasAdvice = false;
  for (const { name, path, isFunction } of own) {
    if (references.some((reference) => mayReach(reference, path))) continue;
    const meant = isFunction || isTestName(name) ? undefined : testNameMeant(name);
    if (meant) warn(`the rule "${name}" is never run; did you mean "${meant}"?`, sourceOfName(module, name));
    const isUncalled = isFunction && isTestName(name);
    if (isUncalled) warn(`"${name}" takes arguments, so it is never run as a test`, sourceOfName(module, name));
    hasAdvice ||= meant !== undefined || isUncalled;
  }
  if (!hasAdvice && !own.some(({ name, isFunction }) => isTestName(name) && !isFunction)) {
    warn("this Rego has no rule named skip, error, fatal or check, or starting so, and always passes", startOf(module));
  }

  const defined = [...dataPaths, ...all.map(({ path }) => path)];
  const undefinedNames = references.flatMap((reference) => {
    if (defined.some((path) => mayReach(reference, path))) return [];
    const unknown = reference.findIndex((_, i) => !defined.some((path) => mayReach(reference.slice(0, i + 1), path)));
    const known = defined.filter((path) => mayReach(reference.slice(0, unknown), path));
    const part = reference[unknown] ?? "";
    const hint = didYouMean(
      part,
      known.flatMap((path) => path[unknown] ?? []),
    );
    const name = reference.slice(0, unknown + 1).map((key) => key ?? "_");
    return [[`nothing defines ${name.join(".")}, so what reads it is never true${hint}`, part] as const];
  });
  for (const [message, part] of new Map(undefinedNames)) warn(message, sourceOfName(module, part));
}

function testNameMeant(name: string): string | undefined {
  const [, first = "", rest = ""] = /^_*([A-Z]+(?![a-z])|[A-Za-z][a-z]*)_?(.*)$/.exec(name) ?? [];
  const word = first.toLowerCase();
  const joined = testPrefixes.find((prefix) => word.startsWith(prefix));
  const close = namesElsewhere.includes(word) ? "error" : likelySpelling(word, testPrefixes);
  const parts = close ? [close, rest] : joined ? [joined, word.slice(joined.length), rest] : [];
  return parts.filter(Boolean).join("_") || undefined;
}
