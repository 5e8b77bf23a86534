// Files in a test's folder that are named as checks, and that no operation uses.

import { basename, join } from "node:path";
import { isSubset } from "../../checks/subset.ts";
import { readYamlFile } from "../../languages/yaml/read.ts";
import type { Warn } from "../../util/errors.ts";
import { UserError } from "../../util/errors.ts";
import { globMatcher } from "../../util/glob.ts";
import { Mentions } from "../common/mentions.ts";
import { isPutAside } from "../common/step-names.ts";
import type { Part } from "./documents.ts";
import { fieldOf, itemsOf } from "./documents.ts";
import { entriesOf } from "./folders.ts";
import type { TestFields } from "./schema.ts";

/**
 * Asserting the file that was just applied holds at once. Beside an unused file that is named as its check, that is
 * a check lost by a slip. Any other unused file is no part of the test.
 */
export function checkUnusedFiles(test: Part<TestFields>, directory: string, warn: Warn): void {
  const operations = itemsOf(fieldOf(fieldOf(test, "spec"), "steps")).flatMap((step) => itemsOf(fieldOf(step, "try")));
  const named = operations.flatMap(({ fields }) => (fields.assert ?? fields.error)?.file ?? []);
  // An expression or a pattern could name any of them.
  if (named.some((file) => file.startsWith("("))) return;
  const patterns = named.filter((file) => /[*?[]/.test(file)).map((file) => globMatcher(basename(file)));
  const mentions = new Mentions(() => [directory]);
  const unused = entriesOf(directory)
    .map(({ name }) => name)
    .filter((name) => /assert.*\.ya?ml$/i.test(name) && !named.includes(name) && !isPutAside(name))
    .filter((name) => !patterns.some((matches) => matches(name)) && !mentions.has(name));
  for (const name of unused) {
    const stem = name.replace(/^assert[-_.]?|[-_.]?assert/i, "");
    const isWritten = operations.some(({ fields }) => (fields.apply ?? fields.create)?.file === stem);
    const slip = isWritten && operations.find(({ fields }) => fields.assert?.file === stem);
    if (slip && saysMore(join(directory, name), join(directory, stem))) {
      const message = `this asserts the file that the test applies, while nothing uses ${name}; assert that file, or delete it`;
      throw new UserError(message, slip.at("assert", "file"));
    }
    warn("no operation of the test beside it uses this file", { file: join(directory, name) }, { folded: true });
  }
}

function saysMore(check: string, applied: string): boolean {
  const objects = readYamlFile(applied);
  return readYamlFile(check).some((expected) => !objects.some(({ value }) => isSubset(expected.value, value)));
}
