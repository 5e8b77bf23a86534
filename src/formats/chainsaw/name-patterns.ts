// includeTestRegex and excludeTestRegex, which Chainsaw hands to Go's test runner as -run and -skip.
import { messageOf, UserError } from "../../util/errors.ts";

/** Alternatives, each with a pattern for each level of a name. Brackets protect `/` and `|`. */
function split(pattern: string): string[][] {
  const alternatives = [[""]];
  let [brackets, parentheses] = [0, 0];
  for (const [token] of pattern.matchAll(/\\.|./gs)) {
    if (token === "[") brackets++;
    else if (token === "]") brackets = Math.max(brackets - 1, 0);
    else if (brackets === 0 && token === "(") parentheses++;
    else if (brackets === 0 && token === ")") parentheses--;
    const isOutside = brackets === 0 && parentheses === 0;
    const levels = alternatives.at(-1) ?? [];
    if (isOutside && token === "|") alternatives.push([""]);
    else if (isOutside && token === "/") levels.push("");
    else levels[levels.length - 1] += token;
  }
  return alternatives;
}

const asGoSpells = (text: string) => text.replace(/\s/g, "_");

/** The first alternative that agrees as far as both go decides. It is `partial` if the name has fewer levels. */
async function compile(pattern: string): Promise<(levels: string[]) => "none" | "partial" | "whole"> {
  const { RE2JS } = await import("re2js");
  try {
    const alternatives = split(pattern).map((levels) => levels.map((level) => RE2JS.compile(asGoSpells(level))));
    return (levels) => {
      const found = alternatives.find((parts) => levels.every((level, i) => parts[i]?.matcher(level).find() ?? true));
      return !found ? "none" : levels.length < found.length ? "partial" : "whole";
    };
  } catch (error) {
    throw new UserError(`${JSON.stringify(pattern)} is not a regular expression: ${messageOf(error)}`);
  }
}

export async function nameRule(include?: string, exclude?: string): Promise<(name: string) => boolean> {
  const [includes, excludes] = await Promise.all(
    [include, exclude].map((pattern) => (pattern ? compile(pattern) : undefined)),
  );
  const runs = (levels: string[]) => includes?.(levels) !== "none" && excludes?.(levels) !== "whole";
  return (name) => runs(["chainsaw"]) && runs(["chainsaw", ...asGoSpells(name).split("/")]);
}
