import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { reasonOf, UserError } from "../../util/errors.ts";

export function orNamed<T>(file: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(`cannot read this: ${reasonOf(error)}`, { file });
  }
}

export const isFolder = (path: string): boolean => orNamed(path, () => statSync(path).isDirectory());
export const bytesOf = (file: string): Buffer => orNamed(file, () => readFileSync(file));

/** The files under a folder, in a fixed order. Links to folders are not followed. */
export function filesUnder(folder: string): string[] {
  return orNamed(folder, () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => name !== ".git" && name !== "node_modules")
    .flatMap((entry) => (entry.isDirectory() ? filesUnder(join(folder, entry.name)) : join(folder, entry.name)))
    .sort();
}
