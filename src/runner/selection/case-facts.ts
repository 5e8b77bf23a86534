// The kinds and files that a case uses, from its plan and its folder.

import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { caseId } from "../../history/cases.ts";
import { pathFrom } from "../../history/change.ts";
import { filesUnder } from "../../history/import/walk.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { textOf } from "../../select/checkout/checkout.ts";
import type { CaseFacts } from "../../select/operators.ts";
import { isWithin } from "../../select/paths.ts";
import { attempt } from "../../util/errors.ts";

export async function factsOfCase(entry: CaseEntry, root: string): Promise<CaseFacts> {
  const kinds = new Set<string>();
  const files = new Set(attempt(() => filesUnder(resolve(entry.directory))));
  const readText = (text: string, folder?: string) => {
    for (const [, kind = ""] of text.matchAll(/\bkind"?: *["']?([A-Z]\w*)/g)) kinds.add(kind);
    for (const word of (folder && text.match(/(?<![\w.@-])[\w.@-]*[/.][\w./@-]+/g)) || []) {
      const path = resolve(folder ?? "", word);
      // `cd ../..` does not make a case use all that is there.
      if (!isWithin(resolve(entry.directory), path) && isWithin(path, root) && existsSync(path)) files.add(path);
    }
  };
  // By shape and not by type, so that operations added later are understood too.
  const seen = new Set<object>();
  const visit = (value: unknown): void => {
    if (typeof value !== "object" || value === null || seen.has(value)) return;
    seen.add(value);
    const { apiVersion, kind, file, text, directory } = value as Record<string, unknown>;
    if (typeof apiVersion === "string" && typeof kind === "string") kinds.add(kind);
    else {
      if (typeof file === "string" && existsSync(file)) files.add(resolve(file));
      if (typeof text === "string" && typeof directory === "string") readText(text, directory);
      for (const inner of Object.values(value)) visit(inner);
    }
  };
  // Its warnings and errors are told when it runs.
  const plan = await entry.load(entry.namespace.name ?? entry.namespace.prefix, () => {}).catch(() => undefined);
  visit(plan);
  for (const file of files)
    if (/\.(ya?ml|json|sh)$/.test(file)) readText(textOf(file), file.endsWith(".sh") ? entry.directory : undefined);

  const directory = pathFrom(root, attempt(() => realpathSync(entry.directory)) ?? resolve(entry.directory));
  // Suites share files by links, and a change is to the file that a link leads to.
  const paths = [...files]
    .flatMap((file) => [file, attempt(() => realpathSync(file)) ?? file])
    .map((file) => pathFrom(root, file));
  return {
    id: caseId(entry),
    directory,
    kinds: [...kinds],
    files: [...new Set(paths)].filter((path) => !isAbsolute(path) && !isWithin(path, directory)),
    isUnreadable: plan === undefined,
  };
}
