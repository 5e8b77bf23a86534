// A rule's message does not say which object it is about, and the explanation of a failure starts from one.
import type { JsonMap } from "../../data/json.ts";
import { nameOf, queryFor } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import { readinessOf } from "../readiness/readiness.ts";

/** Picks the object that a message names, or else one that is not ready. */
export function aboutSubject(problems: Problem[], suspects: readonly JsonMap[]): Problem[] {
  if (problems.length === 0) return problems;
  const unready = suspects.filter((object) => readinessOf(object).state !== "ready");
  return problems.map((problem) => {
    const words = new Set(problem.message.match(/[a-z0-9]([a-z0-9.-]*[a-z0-9])?/g));
    const isNamed = (object: JsonMap) => words.has(nameOf(object));
    const subject = unready.find(isNamed) ?? suspects.find(isNamed) ?? unready[0];
    if (!subject) return problem;
    return { ...problem, object: queryFor(subject), fields: unready.includes(subject) ? [["status"]] : undefined };
  });
}
