// The Tests of a folder: those of its test file, or the one that its numbered files make.

import { basename, join, resolve } from "node:path";
import { getString, isMap } from "../../data/json.ts";
import { readYamlFile } from "../../languages/yaml/read.ts";
import { UserError } from "../../util/errors.ts";
import { isNamedAsCheck, isPutAside, parseStepName, requireNoCheck } from "../common/step-names.ts";
import { decode, firstVersion, type Part, readDocuments } from "./documents.ts";
import type { Folder } from "./folders.ts";
import { entriesOf } from "./folders.ts";
import { type StepFields, type TestFields, test as testSchema } from "./schema.ts";

/** One that does not load is kept, so that it fails where Chainsaw would refuse the whole run. */
export type FoundTest = { name: string; directory: string } & ({ test: Part<TestFields> } | { error: UserError });

export function testsIn(folder: Folder): FoundTest[] {
  const { path: directory, testFile, misnamed } = folder;
  const folderName = basename(resolve(directory)).toLowerCase().replaceAll("_", "-");
  const guarded = (name: string, read: () => FoundTest[]): FoundTest[] => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return [{ name, directory, error }];
    }
  };
  return guarded(folderName, () => {
    if (misnamed) {
      const advice = testFile ? `move its Test into ${basename(testFile)}` : "rename it chainsaw-test.yaml";
      throw new UserError(`this file is named almost as a test file, and would not run; ${advice}`, {
        file: misnamed,
        line: 1,
      });
    }
    if (!testFile) return [{ name: folderName, directory, test: numberedTest(folderName, folder) }];
    const documents = readDocuments(testFile);
    if (documents.length === 0) throw new UserError("this file holds no Test", { file: testFile });
    return documents.flatMap((document) => {
      const name = getString(document.value, "metadata", "name") || folderName;
      return guarded(name, () => [{ name, directory, test: decode(document, testSchema, "Test") }]);
    });
  });
}

function numberedTest(name: string, { path, stepFiles }: Folder): Part<TestFields> {
  const stray = entriesOf(path).find(
    ({ name: file }) =>
      /^\d.*\.ya?ml\.\w+$/i.test(file) &&
      isNamedAsCheck(file) &&
      !isPutAside(file) &&
      !stepFiles.some((one) => file.startsWith(one)),
  );
  if (stray)
    throw new UserError(`this file would not be checked; rename it ${stray.name.replace(/\.\w+$/, "")}`, {
      file: join(path, stray.name),
      line: 1,
    });
  const files = stepFiles.map((file) => {
    const { digits: index = "", role = "apply" } = parseStepName(file) ?? {};
    if (role === "apply" && /ass|asr|err|check|verif|expect|valid/i.test(file)) {
      requireNoCheck(
        join(path, file),
        readYamlFile(join(path, file)).flatMap(({ value, sourceOf }) => (isMap(value) ? { value, sourceOf } : [])),
      );
    }
    return { file, index, role };
  });
  const steps = [...new Set(files.map(({ index }) => index))].sort().map((index): StepFields => {
    const own = files.filter((one) => one.index === index);
    return {
      name: `step-${index}`,
      try: [
        ...own.filter(({ role }) => role === "apply").map(({ file }) => ({ apply: { file } })),
        ...own.filter(({ role }) => role === "assert").map(({ file }) => ({ assert: { file } })),
        ...own.filter(({ role }) => role === "errors").map(({ file }) => ({ error: { file } })),
      ],
    };
  });
  return {
    fields: { apiVersion: firstVersion, kind: "Test", metadata: { name }, spec: { steps } },
    at: () => ({ file: path }),
  };
}
