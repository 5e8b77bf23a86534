// What the name of a numbered file says of its part in a step. kuttl and Chainsaw both have such files.

import { basename, dirname } from "node:path";
import type { Manifest } from "../../checks/differences.ts";
import { isMap } from "../../data/json.ts";
import { UserError } from "../../util/errors.ts";
import { likelySpelling } from "../../util/spelling.ts";

export type Role = "apply" | "assert" | "errors";

export interface StepName {
  /** The index as it is written. Files in a step's folder need none. */
  digits?: string;
  role: Role;
  /** The name without its index and ending. */
  title: string;
  isTemplate: boolean;
}

const maxIndex = 2 ** 31 - 1;

export function roleOf(title: string): Role {
  const word = /^(assert|errors)(?![a-z])/i.exec(title)?.[1]?.toLowerCase();
  return word === "assert" || word === "errors" ? word : "apply";
}

/** Any name whose meaning is plain: `01-assert.yml`, `01_assert.YAML`, `01-install.v2.yaml`. */
export function parseStepName(name: string): StepName | undefined {
  const [whole, digits, title = "", template] = /^(\d+)?[-_. ]*(.*?)(\.gotmpl)?\.(?:ya?ml|json)$/is.exec(name) ?? [];
  if (whole === undefined || Number(digits) > maxIndex) return undefined;
  return { digits, role: roleOf(title), title, isTemplate: template !== undefined };
}

/** Whether any word of a file's name speaks of a check. */
export const isNamedAsCheck = (name: string): boolean => /(?<![a-z])(assert(s|ions?)?|errors?)(?![a-z])/i.test(name);

/** Editors and people leave these behind, or put a file aside so. */
export const isPutAside = (name: string): boolean =>
  /^[.#]|~$|[._-](bak|backup|orig|old|rej|sw[op]|off|skip|skipped|disabled?|ignored?|todo|wip|unused)(\.ya?ml)?$|\.(md|log|golden|diff|patch)$/i.test(
    name,
  );

// A name that starts so says that the file is applied, whatever follows.
const actions =
  /^(apply|create|install|add|set|patch|update|inject|trigger|cause|force|fix|clear|enable|disable|delete|remove)$/;

/** Applying what was meant as a check would make it true. A TestStep shows that the file is meant to be applied. */
export function requireNoCheck(path: string, manifests: Manifest[]): void {
  const [first] = manifests;
  if (!first || manifests.some(({ value }) => value.kind === "TestStep" || value.kind === "TestAssert")) return;
  const [, index = "", title = "", ending = ""] = /^(\d+[-_. ]*)?([^.]*)(.*)$/s.exec(basename(path)) ?? [];
  const words = title.replace(/(?<=[a-z])(?=[A-Z])/g, "-").split(/[-_ ]/);
  if (actions.test(words[0]?.toLowerCase() ?? "")) return;
  const hasStatus = manifests.some(({ value }) => isMap(value.status) && Object.keys(value.status).length > 0);
  const inCheckFolder = index === "" && roleOf(basename(dirname(path)).replace(/^\d+[-_. ]*/, ""));
  for (const [i, word] of words.entries()) {
    const role = roleMeant(word.toLowerCase(), words.length === 1, hasStatus);
    if (role) refuse(`${index}${[role, ...words.toSpliced(i, 1)].join("-")}${ending}`);
  }
  if (inCheckFolder && inCheckFolder !== "apply") refuse(`${inCheckFolder}-${title}${ending}`);

  function refuse(meant: string): never {
    const advice = `to check it, rename it ${meant}, and to apply it, ${index}apply-${title}${ending}`;
    throw new UserError(`this file is named almost as a check; ${advice}`, first?.sourceOf([]));
  }
}

// Words near these two are common inside honest names, such as `image-error`, so they need more evidence there.
function roleMeant(word: string, standsAlone: boolean, hasStatus: boolean): Role | undefined {
  if (/^assert(s|ions?)?$/.test(word)) return "assert";
  if (word === "errors") return word;
  if (hasStatus && /^(check|verify|expect(ed)?|validate)$/.test(word)) return "assert";
  if (!(standsAlone || hasStatus) || /^(assets?|alerts?)$/.test(word)) return undefined;
  const role = likelySpelling(word, ["assert", "errors"]) as Role | undefined;
  return role?.[0] === word[0] ? role : undefined;
}
