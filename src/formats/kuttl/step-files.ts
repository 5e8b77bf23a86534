// Sorts the entries of a case's folder into steps.
import { join } from "node:path";
import { UserError } from "../../data/errors.ts";
import { listFolder } from "./documents.ts";
import { type FileName, parseFileName } from "./file-names.ts";

export interface StepFile extends FileName {
  name: string;
  path: string;
}

export interface CaseFiles {
  /** In the order that they run, each with its files in the order that they load. */
  steps: Map<number, StepFile[]>;
  /** The names of the entries that belong to no step. */
  others: string[];
}

export function findStepFiles(directory: string, isIgnored: (name: string) => boolean): CaseFiles {
  const steps = new Map<number, StepFile[]>();
  const others: string[] = [];
  for (const entry of listFolder(directory).filter(({ name }) => !isIgnored(name))) {
    const { name } = entry;
    const parsed = parseFileName(name);
    const path = join(directory, name);
    if (parsed?.index === undefined) {
      others.push(name);
      continue;
    }
    const files = entry.isDirectory() ? filesOfStepFolder(path) : [{ ...parsed, name, path }];
    steps.set(parsed.index, [...(steps.get(parsed.index) ?? []), ...files]);
  }
  return { steps: new Map([...steps].sort(([a], [b]) => a - b)), others };
}

function filesOfStepFolder(directory: string): StepFile[] {
  return listFolder(directory).map((entry) => {
    const { name } = entry;
    const path = join(directory, name);
    const parsed = parseFileName(name);
    if (entry.isDirectory()) throw new UserError("a step's folder cannot hold another folder", { file: path });
    if (!parsed) {
      throw new UserError("a step's folder may hold only files named like apply.yaml, assert.yaml or errors.yaml", {
        file: path,
      });
    }
    return { ...parsed, name, path };
  });
}
