// Turns a tree's findings into problems: one for the fields of the object, and one for each expression involved.

import { formatPath, isMap, type Json, type JsonPath } from "../../data/json.ts";
import type { Difference, Problem } from "../../data/problem.ts";
import { absent, formatValue, hidden } from "../../data/values.ts";
import { likelySpelling } from "../../util/spelling.ts";
import { count } from "../../util/words.ts";
import { describeMismatch } from "../differences.ts";
import type { Bound } from "./bindings.ts";
import { Evaluation } from "./evaluation.ts";
import type { SourceOf } from "./expression.ts";
import type { TreeMismatch } from "./judge.ts";
import { BoundChild, holdsSecret, showBound, toDisplayJson } from "./secrets.ts";

const maxFindingsShown = 20;

export function explainFindings(findings: TreeMismatch[], sourceOf: SourceOf, subject: string): Problem[] {
  const problems: Problem[] = [];
  const byOrigin = new Map<Bound, Difference[]>();
  for (const finding of findings.slice(0, maxFindingsShown)) {
    const { evaluation, actual, missing, typeError } = finding;
    if (evaluation?.error) {
      problems.push(evaluation.problem(`failed: ${evaluation.error.message}`));
      continue;
    }
    const { origin, path } = locate(missing ? new BoundChild(null, missing.container, missing.key) : actual);
    if (evaluation) {
      const place = formatPath(path) || (origin instanceof Evaluation ? "its key" : "the value");
      const problem = evaluation.problem(
        `gave ${actual?.isSecret ? hidden : showBound(evaluation)}, but ${place} is ${showBound(actual)}`,
      );
      problems.push(withNote(problem, typeError));
    } else if (origin instanceof Evaluation && path.length === 0) {
      const { expected, actual: gave, hint } = describe(finding, path, sourceOf);
      problems.push(withNote(origin.problem(`gave ${gave}; expected ${expected}`), hint));
    } else if (origin) {
      if (!byOrigin.has(origin)) {
        const differences: Difference[] = [];
        byOrigin.set(origin, differences);
        const heading = origin instanceof Evaluation ? origin.problem("gave a value that does not match") : undefined;
        problems.push({ ...(heading ?? { message: `${subject} does not match`, source: sourceOf([]) }), differences });
      }
      byOrigin.get(origin)?.push(describe(finding, path, sourceOf));
    }
  }
  const last = problems.pop();
  const rest = findings.length - maxFindingsShown;
  return last ? [...problems, withNote(last, rest > 0 ? `and ${count(rest, "more difference")}` : undefined)] : [];
}

function withNote(problem: Problem, note: string | undefined): Problem {
  return note ? { ...problem, notes: [...(problem.notes ?? []), note] } : problem;
}

/** The object or the expression's result that a value is part of, and where in it. */
function locate(bound: Bound | undefined): { origin: Bound | undefined; path: JsonPath } {
  const path: (string | number)[] = [];
  let origin = bound;
  for (; origin instanceof BoundChild; origin = origin.container) path.unshift(origin.key);
  return { origin, path };
}

function describe({ node, actual, missing, typeError }: TreeMismatch, path: JsonPath, sourceOf: SourceOf): Difference {
  const expected = node.kind === "literal" ? toDisplayJson(node.value) : node.written;
  const isSecret = missing ? new BoundChild(null, missing.container, missing.key).isSecret : holdsSecret(actual);
  const isAnything = isMap(expected) && Object.keys(expected).length === 0;
  const difference = {
    path,
    line: sourceOf(node.path).line,
    expected: isSecret ? hidden : isAnything ? "anything but null" : formatValue(expected),
    actual: actual ? showBound(actual) : absent,
  };
  if (missing) return { ...difference, hint: whyAbsent(missing.container, missing.key, expected) };
  if (typeError || !actual || isSecret) return { ...difference, hint: typeError };
  const { value } = actual;
  if (typeof expected === "string" && typeof value === "string") {
    return describeMismatch({ path, written: node.path, expected, actual: value }, { value: {}, sourceOf }, {});
  }
  if (!Array.isArray(expected) || !Array.isArray(value)) return difference;
  return {
    ...difference,
    expected: `${count(expected.length, "item")}: ${difference.expected}`,
    actual: `${count(value.length, "item")}: ${difference.actual}`,
    hint:
      value.length > expected.length ? "a list must match in length and order; to pick items, filter it" : undefined,
  };
}

function whyAbsent({ value }: Bound, key: string, expected: Json): string | undefined {
  if (expected === null) return `a plain key must be present; to accept its absence, write (${key}): null`;
  const spelling = likelySpelling(key, value instanceof Map ? value.keys() : []);
  return spelling === undefined ? undefined : `the object has "${spelling}" there`;
}
