import { randomInt } from "node:crypto";

// No longer than kuttl's own, since tests build other names on top of it.
const maxNamePart = 14;
const letters = "bcdfghjklmnpqrstvwxz2456789";

/** Whether it looks like the namespace of one case, of this run or another. */
export const isGeneratedName = (name: string): boolean =>
  new RegExp(`^(kuttl|chainsaw)-.+-[${letters}]{6}$`).test(name);

/** Those within any text, such as a log line or the name of a cluster-scoped object. */
export const madeUpNamesIn = (text: string): string[] =>
  text.match(new RegExp(`(kuttl|chainsaw)-[a-z0-9-]{1,20}-[${letters}]{6}\\b`, "g")) ?? [];

export function newNamespaceName(prefix: string, caseName: string): string {
  const words = caseName.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const part = words.slice(0, maxNamePart).replace(/^-|-$/g, "") || "case";
  return `${prefix}-${part}-${Array.from({ length: 6 }, () => letters[randomInt(letters.length)]).join("")}`;
}
