// The Tests of a folder: those of its test file, or the one that its numbered files make.
import { basename, join, resolve } from "node:path";
import { UserError, type Warn } from "../../data/errors.ts";
import { getString } from "../../data/json.ts";
import { decode, firstVersion, type Part, readDocuments } from "./documents.ts";
import { type Folder, stepFileName } from "./folders.ts";
import { type StepFields, type TestFields, test as testSchema } from "./schema.ts";

/** One that does not load is kept, so that it fails where Chainsaw would refuse the whole run. */
export type FoundTest = { name: string; directory: string } & ({ test: Part<TestFields> } | { error: UserError });

export function testsIn(folder: Folder, warn: Warn): FoundTest[] {
  const { path: directory, testFile } = folder;
  const folderName = basename(resolve(directory)).toLowerCase().replaceAll("_", "-");
  const guarded = (name: string, read: () => FoundTest[]): FoundTest[] => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return [{ name, directory, error }];
    }
  };
  if (!testFile) return [{ name: folderName, directory, test: numberedTest(folderName, folder, warn) }];
  return guarded(folderName, () => {
    const documents = readDocuments(testFile, warn);
    if (documents.length === 0) throw new UserError("this file holds no Test", { file: testFile });
    return documents.flatMap((document) => {
      const name = getString(document.value, "metadata", "name") || folderName;
      return guarded(name, () => [{ name, directory, test: decode(document, testSchema, "Test") }]);
    });
  });
}

function numberedTest(name: string, { path, stepFiles }: Folder, warn: Warn): Part<TestFields> {
  const files = stepFiles.map((file) => {
    const [, index = "", title = ""] = stepFileName.exec(file) ?? [];
    if (/^(assert|errors?)\b/.test(title) && !["assert", "errors"].includes(title)) {
      warn(`this file is applied, as in Chainsaw; only ${index}-assert and ${index}-errors are checks`, {
        file: join(path, file),
      });
    }
    return { file, index, title };
  });
  const steps = [...new Set(files.map(({ index }) => index))].sort().map((index): StepFields => {
    const own = files.filter((one) => one.index === index);
    return {
      name: `step-${index}`,
      try: [
        ...own.filter(({ title }) => title !== "assert" && title !== "errors").map(({ file }) => ({ apply: { file } })),
        ...own.filter(({ title }) => title === "assert").map(({ file }) => ({ assert: { file } })),
        ...own.filter(({ title }) => title === "errors").map(({ file }) => ({ error: { file } })),
      ],
    };
  });
  return {
    fields: { apiVersion: firstVersion, kind: "Test", metadata: { name }, spec: { steps } },
    at: () => ({ file: path }),
  };
}
