import { randomInt } from "node:crypto";

// No longer than kuttl's own, since tests build other names on top of it.
const longestNamePart = 14;
const letters = "bcdfghjklmnpqrstvwxz2456789";

export function newNamespaceName(prefix: string, caseName: string): string {
  const words = caseName.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const part = words.slice(0, longestNamePart).replace(/^-|-$/g, "") || "case";
  return `${prefix}-${part}-${Array.from({ length: 6 }, () => letters[randomInt(letters.length)]).join("")}`;
}
