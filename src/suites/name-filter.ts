import type { CaseEntry } from "../plan/plan.ts";
import { orFail } from "../util/errors.ts";

/** `--test`: an unanchored regular expression in Go's syntax. */
export async function nameFilter(pattern: string): Promise<(name: string) => boolean> {
  const { RE2JS } = await import("re2js");
  // A shell's completion leaves a slash, which Go's test runner takes for the end of the name.
  const compile = () => RE2JS.compile(pattern.replace(/(?<!\\)\/$/, ""));
  const expression = orFail(`${JSON.stringify(pattern)} is not a regular expression`, compile);
  // Go's test runner also spells a space as an underscore.
  return (name) => [name, name.replaceAll(" ", "_")].some((spelling) => expression.matcher(spelling).find());
}

export async function skipExcluded(entries: CaseEntry[], patterns: string[] = []): Promise<void> {
  for (const pattern of patterns) {
    const excludes = await nameFilter(pattern);
    for (const entry of entries) if (excludes(entry.name)) entry.skip ??= `excluded by ${pattern}`;
  }
}
