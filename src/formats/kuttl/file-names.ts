// What a file's name says of its part in a step, and what a name that kuttl misreads was meant to be.
import { likelySpelling } from "../../data/spelling.ts";

export type Role = "apply" | "assert" | "errors";

export interface FileName {
  index?: number;
  role: Role;
  /** The name without its index and extension. */
  title: string;
  isTemplate: boolean;
}

const pattern = /^(?:(\d+)-)?([^-.]+)(-[^.]+)?((?:\.gotmpl)?\.yaml)?$/;
const largestIndex = 2 ** 31 - 1;

export function parseFileName(name: string): FileName | undefined {
  const [, digits, first, rest = "", extension = ""] = pattern.exec(name) ?? [];
  if (first === undefined || Number(digits) > largestIndex) return undefined;
  const word = first.toLowerCase();
  return {
    index: digits === undefined ? undefined : Number(digits),
    role: word === "assert" || word === "errors" ? word : "apply",
    title: first + rest,
    isTemplate: extension.startsWith(".gotmpl"),
  };
}

/** For an entry of a case that is not a step file: a name that would make it one, if it looks meant as one. */
export function stepNameMeant(name: string): string | undefined {
  const [, digits, middle = "", template] =
    /^(\d+)?[-_. ]*(.*?)(\.gotmpl)?\.(?:ya?ml|json|yam|ymal)$/is.exec(name) ?? [];
  const title = middle.replace(/[. ]+/g, "-").replace(/^-+|-+$/g, "");
  if (digits === undefined && !/^(assert|errors)\b/i.test(title)) return undefined;
  if (Number(digits) > largestIndex) return `${String(digits).slice(0, 9)}-${title || "step"}.yaml`;
  return `${digits ?? "00"}-${title || "step"}${template ? ".gotmpl" : ""}.yaml`;
}

/** For a file that is applied: the name that would have it checked, if it looks meant as a check. */
export function checkNameMeant(name: string): string | undefined {
  const [, index = "", title = "", extension = ""] = /^(\d+-)?([^.]*)(.*)$/s.exec(name) ?? [];
  const words = title.split(/[-_]/);
  for (const [i, word] of words.entries()) {
    const role = roleMeant(word.toLowerCase(), words.length === 1);
    if (role) return `${index}${[role, ...words.toSpliced(i, 1)].join("-")}${extension}`;
  }
  return undefined;
}

// Words near these two are common inside honest names, such as `trigger-error`, so alone they count for more.
function roleMeant(word: string, standsAlone: boolean): string | undefined {
  if (/^assert(s|ions?)?$/.test(word)) return "assert";
  if (word === "errors") return word;
  if (!standsAlone || /^assets?$/.test(word)) return undefined;
  const role = likelySpelling(word, ["assert", "errors"]);
  return role?.[0] === word[0] ? role : undefined;
}
