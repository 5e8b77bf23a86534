// Rego that compiles, but would pass without testing what its author meant.
import { getKey, getList, getPath, isMap, type JsonMap } from "../../data/json.ts";
import type { Problem } from "../../data/problem.ts";
import { didYouMean, likelySpelling } from "../../util/spelling.ts";
import { type Module, sourceOfKey, sourceOfName, startOf } from "./module.ts";
import { callsAny, mayReach, type RegoRule, replacedIn, rulesFrom, volatileFunctions } from "./outline.ts";
import { formatKeys, literalsOf, ruleReads } from "./reads.ts";
import { isTest, isTestName, severityOf, testPrefixes } from "./results.ts";

const dataPaths = [
  ["data", "resources"],
  ["data", "test", "params"],
];

const leaves = (...names: string[]) => Object.fromEntries(names.map((name) => [name, true]));

/** The keys of a `$check`'s input. Anything may be below a key that is `true`. */
const inputKeys: JsonMap = {
  error: {
    ...leaves("kind", "apiVersion", "metadata", "status", "message", "reason", "code"),
    details: leaves("name", "group", "kind", "uid", "causes", "retryAfterSeconds"),
  },
  latest: true,
  target: { ...leaves("name", "namespace"), meta: leaves("group", "version", "kind") },
};

// What conftest and Gatekeeper run, and then the words that other test tools start a check with.
const namesElsewhere = /^(deny|violations?|warn(ings?)?)$/;
const checkWords = /^(err|fail(s|ures?)?|assert|expect|must|should|test|verify|ensure|require)$/;
const messageMakers = new Set(["sprintf", "internal.template_string"]);

/** `own` are the module's rules, and `all` those of every module. */
export function mistakesIn(module: Module, own: readonly RegoRule[], all: readonly RegoRule[]): Problem[] {
  const tests = own.filter(isTest);
  const reached = new Set(rulesFrom(tests, all));
  const problems = own.flatMap((rule) => {
    const message = reached.has(rule) ? whyUnclear(rule, tests, all) : whyNeverRun(rule, all);
    return message ? { message, source: sourceOfName(module, rule.name) } : [];
  });
  if (problems.length + tests.length === 0) {
    const message =
      "this Rego has no rule named skip, error, fatal or check, so it tests nothing; rename one, as error_…";
    return [{ message, source: startOf(module) }];
  }
  const undefinedPaths = tests.flatMap((rule) =>
    undefinedPathsIn(rule, module, all).map(([message, key]) => ({
      message,
      source: sourceOfKey(module, key, rule.name),
    })),
  );
  return [...new Map([...problems, ...undefinedPaths].map((problem) => [problem.message, problem])).values()];
}

/** Whether other test rules build on it, so that it need not be a test by itself. */
export function isHelper(rule: RegoRule, tests: readonly RegoRule[], all: readonly RegoRule[]): boolean {
  const others = tests.filter((other) => other !== rule);
  return rulesFrom(others, all).includes(rule);
}

const headsOf = ({ definitions }: RegoRule) => definitions.map((definition) => getKey(definition, "head"));
const isBoolean = (rule: RegoRule) => headsOf(rule).every((head) => getPath(head, "value", "type") === "boolean");
const isSet = (rule: RegoRule) => headsOf(rule).some((head) => getKey(head, "key"));

function whyUnclear(rule: RegoRule, tests: readonly RegoRule[], all: readonly RegoRule[]): string | undefined {
  const { name, isKeyed } = rule;
  if (!isTest(rule) || severityOf(name) || isKeyed || !isBoolean(rule) || isHelper(rule, tests, all)) return undefined;
  return `"${name}" is only true or false, which is neither Pass nor Error; add the rule: error if not ${name}`;
}

function whyNeverRun(rule: RegoRule, all: readonly RegoRule[]): string | undefined {
  const { name, isFunction } = rule;
  if (isFunction) {
    return isTestName(name) ? `"${name}" takes arguments and no test rule calls it, so it is never run` : undefined;
  }
  const isCondition = isBoolean(rule) || isSet(rule);
  const meant = testNameMeant(rule, isCondition);
  if (meant) return `the rule "${name}" is never run; did you mean "${meant}"?`;
  const needs = rulesFrom([rule], all);
  const isCheck =
    needs.some(({ path }) => path[1] === "builtin") ||
    (isSet(rule) && (callsAny([rule], messageMakers) || headsOf(rule).some(isSentence))) ||
    (isCondition && (callsAny(needs, volatileFunctions) || needs.some(readsCluster)));
  const advice = `use it in a test rule, name it error_${name}, or delete it`;
  return isCheck ? `the rule "${name}" is never run; ${advice}` : undefined;
}

const isSentence = (head: unknown) => isMap(head) && / /.test(String(getPath(head, "key", "value")));

const readsCluster = ({ references }: RegoRule) =>
  references.some(([root, first]) => root === "input" || (root === "data" && first === "resources"));

/** A constant may be named `checksum` or `test_name`, so the looser matches apply only to conditions. */
function testNameMeant({ name, definitions }: RegoRule, isCondition: boolean): string | undefined {
  const [, first = "", rest = ""] = /^_*([A-Z]+(?![a-z])|[A-Za-z][a-z]*)_?(.*)$/.exec(name) ?? [];
  const word = first.toLowerCase();
  const join = (...parts: string[]) => parts.filter(Boolean).join("_");
  const close = namesElsewhere.test(word) ? "error" : likelySpelling(word, testPrefixes);
  // `total` is as close to `fatal` as `errrs` is to `error`, so a constant must also share the first letter.
  if (close && (isCondition || close[0] === word[0] || namesElsewhere.test(word))) return join(close, rest);
  if (!isCondition) return undefined;
  if (checkWords.test(word)) return join("error", rest);
  const joined = testPrefixes.find((prefix) => word.startsWith(prefix));
  if (joined) return join(joined, word.slice(joined.length), rest);
  const inner = getList(definitions[0], "head", "ref").map((term) => getKey(term, "value"));
  const later = /[_.](error|fatal|check)s?\b/.exec(inner.join("."))?.[1];
  return later && join(later, name);
}

/** Each message with the key that it is about. */
function undefinedPathsIn(rule: RegoRule, module: Module, all: readonly RegoRule[]): [string, string][] {
  const defined = [...dataPaths, ...all.map(({ path }) => path), ...replacedIn(rulesFrom([rule], all))];
  return ruleReads(rule, all).flatMap(({ keys }): [string, string][] => {
    const reference = literalsOf(keys);
    if (defined.some((path) => mayReach(reference, path))) return [];
    if (keys[0] === "input" && !module.hasInput) {
      return [["only a $check has an input; read the last object as data.resources.applied.last", "input"]];
    }
    const keysAt = (length: number) => {
      const start = reference.slice(0, length);
      if (keys[0] === "data") return defined.flatMap((path) => (mayReach(start, path) && path[length]) || []);
      const holder = getPath(inputKeys, ...start.slice(1).map(String));
      return isMap(holder) ? Object.keys(holder) : undefined;
    };
    const at = reference.findIndex((key, i) => i > 0 && key !== undefined && keysAt(i)?.includes(key) === false);
    const key = reference[at];
    if (key === undefined) return [];
    const known = [...new Set(keysAt(at))];
    const hint =
      didYouMean(key, known) || (keys[0] === "input" ? `; there are ${known.join(", ")}` : "; is it in --policies?");
    return [[`nothing defines ${formatKeys(keys.slice(0, at + 1))}${hint}`, key]];
  });
}
