// Where a test folder comes from: this machine, an archive, a git repository, or seatrial itself.

import { fileURLToPath } from "node:url";
import { isUrl } from "../formats/common/files.ts";
import { displayUrl } from "../util/download.ts";
import { type Source, UserError } from "../util/errors.ts";
import { parseGitUrl } from "./git-url.ts";

export interface TestDir {
  folder: string;
  /** As the user named it, without credentials. */
  group: string;
}

export const builtinOperator = "builtin:operator";
const builtinCluster = "builtin:cluster";

/** The others are URLs and the bundled suites. */
export const isLocalPath = (path: string) => !/^(builtin:|[\w+.-]+:\/\/|[\w.-]+@[\w.-]+:)/.test(path);

export async function locateTestDir(given: string, signal?: AbortSignal, source?: Source): Promise<TestDir> {
  // The build puts the suites beside the code.
  if (given === builtinCluster)
    return { folder: fileURLToPath(new URL("suites/cluster", import.meta.url)), group: given };
  if (given.startsWith("builtin:")) {
    throw new UserError(`there is no suite ${given}; there are ${builtinCluster} and ${builtinOperator}`, source);
  }
  const git = parseGitUrl(given);
  if (git) return { folder: await (await import("./git.ts")).checkOut(git, signal, source), group: git.display };
  if (!isUrl(given)) return { folder: given, group: given };
  return { folder: await (await import("./archive.ts")).unpack(given, signal, source), group: displayUrl(given) };
}
