// Expectations of what a command printed, or a container logged.

import { formatPath, type Json } from "../data/json.ts";
import { formatValue } from "../data/values.ts";
import { parseYaml } from "../languages/yaml/read.ts";
import { messageOf, orFail, type Source, UserError } from "../util/errors.ts";
import { mismatches } from "./subset.ts";

type OneOrMore = string | string[];

export interface TextExpectation {
  contains?: OneOrMore;
  notContains?: OneOrMore;
  matches?: OneOrMore;
  notMatches?: OneOrMore;
  /** Ignores leading and trailing white space. */
  equals?: string;
  /** Of the text read as JSON or YAML. */
  subset?: unknown;
}

/** Returns each way in which a text fails, as a phrase that follows the text's name. */
export type TextJudge = (text: string) => string[];

/** In Go's syntax and linear time. `^` and `$` match at each line. */
export async function compilePattern(pattern: string, source?: Source): Promise<(text: string) => boolean> {
  const { RE2JS } = await import("re2js");
  const compile = () => RE2JS.compile(pattern, RE2JS.MULTILINE);
  const expression = orFail(`${JSON.stringify(pattern)} is not a regular expression`, compile, source);
  return (text) => expression.matcher(text).find();
}

export async function compileText(expectation: TextExpectation, source: Source): Promise<TextJudge> {
  const { contains = [], notContains = [], matches = [], notMatches = [], equals, subset } = expectation;
  const judges: TextJudge[] = [];
  const add = (holds: (text: string) => boolean, fault: string) => judges.push((text) => (holds(text) ? [] : [fault]));
  for (const part of [contains].flat()) add((text) => text.includes(part), `does not contain ${formatValue(part)}`);
  for (const part of [notContains].flat()) add((text) => !text.includes(part), `contains ${formatValue(part)}`);
  for (const pattern of [matches].flat()) add(await compilePattern(pattern, source), `does not match /${pattern}/`);
  for (const pattern of [notMatches].flat()) {
    const found = await compilePattern(pattern, source);
    add((text) => !found(text), `matches /${pattern}/`);
  }
  if (equals !== undefined) add((text) => text.trim() === equals.trim(), `is not ${formatValue(equals)}`);
  if (subset !== undefined) judges.push((text) => subsetFaults(subset as Json, text));
  if (judges.length === 0) throw new UserError("this checks nothing: give contains, matches, equals or subset", source);
  return (text) => judges.flatMap((judge) => judge(text));
}

function subsetFaults(expected: Json, text: string): string[] {
  try {
    const documents = parseYaml(text, "");
    if (documents.length !== 1) return [`holds ${documents.length} documents of JSON or YAML, not one`];
    return mismatches(expected, documents[0]?.value).map(
      (one) =>
        `has ${formatValue(one.actual)} at ${formatPath(one.path) || "its top"}, not ${formatValue(one.expected)}`,
    );
  } catch (error) {
    return [`is neither JSON nor YAML: ${messageOf(error)}`];
  }
}
