// Folders, paths and URLs, as suites name them.

import { type Dirent, readdirSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { parseYaml, type YamlDocument } from "../../languages/yaml/read.ts";
import { displayUrl, download } from "../../util/download.ts";
import { attempt, orFail, reasonOf, type Source, UserError, type Warn } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { decodeText, maxTextBytes } from "../../util/text.ts";

export interface Reader {
  warn: Warn;
  signal?: AbortSignal;
  /** Forbids installing a program that reading needs. */
  offline?: boolean;
  /** For `lint` and `list`, which install no Kubernetes program. */
  isInspecting?: boolean;
}

export const isUrl = (text: string): boolean => /^[a-z][a-z0-9+.-]*:\/\/[^/]/i.test(text);

export const pathFrom = (directory: string, path: string): string => (isAbsolute(path) ? path : join(directory, path));

export function listFolder(directory: string, source?: Source): Dirent[] {
  const entries = orFail(
    `cannot read the folder ${directory}`,
    () => readdirSync(directory, { withFileTypes: true }),
    source,
  );
  return entries.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export async function readUrl(url: string, { signal }: Reader, source?: Source): Promise<YamlDocument[]> {
  const bytes = await buffer(download(url, { signal, maxBytes: maxTextBytes })).catch((error) => {
    throw error instanceof UserError ? new UserError(error.message, source) : error;
  });
  const name = displayUrl(url);
  return parseYaml(decodeText(bytes, name), name);
}

/** Follows links. A broken link is neither a file nor a folder. */
export function leadsToFolder(entry: Dirent, directory: string): boolean {
  if (!entry.isSymbolicLink()) return entry.isDirectory();
  return attempt(() => statSync(join(directory, entry.name)).isDirectory()) ?? false;
}

export function isFolder(path: string, source?: Source): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw new UserError(`cannot read ${path}: ${reasonOf(error)}${similarEntry(path)}`, source);
  }
}

export function similarEntry(path: string): string {
  const parent = join(path, "..");
  const entries = (attempt(() => readdirSync(parent)) ?? []).map((name) => join(parent, name));
  const siblings = entries.filter((entry) => entry !== join(path));
  return didYouMean(join(path), siblings);
}
