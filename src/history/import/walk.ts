import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { orFail, reasonOf, UserError } from "../../util/errors.ts";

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

const maxMebibytes = 512;

/** The wanted entries of an archive, in memory. Nothing is written, so their names can do no harm. */
export function unzip(bytes: Uint8Array, file: string, isWanted: (name: string) => boolean): [string, Uint8Array][] {
  let total = 0;
  const filter = ({ name, originalSize }: { name: string; originalSize: number }) => {
    if (!isWanted(name)) return false;
    total += originalSize;
    if (total > maxMebibytes * 2 ** 20) throw new Error(`it unpacks to more than the limit of ${maxMebibytes} MiB`);
    return true;
  };
  return Object.entries(orFail("cannot read this archive", () => unzipSync(bytes, { filter }), { file }));
}
