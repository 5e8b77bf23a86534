// What git says of a folder's files.
import { resolve } from "node:path";
import { runForStdout } from "../../process/child.ts";

export interface GitView {
  tracked: Set<string>;
  /** Of a folder that is ignored whole, only the folder. */
  ignored: Set<string>;
}

async function git(folder: string, ...args: string[]): Promise<string | undefined> {
  const result = await runForStdout("git", args, { cwd: folder, timeoutMs: 60_000 }).catch(() => undefined);
  return result?.code === 0 ? result.stdout : undefined;
}

async function listFiles(folder: string, ...args: string[]): Promise<Set<string> | undefined> {
  const names = (await git(folder, "ls-files", "-z", ...args))?.split("\0").filter(Boolean);
  return names && new Set(names.map((name) => resolve(folder, name)));
}

/** Gives nothing outside a repository, and for a folder that is itself ignored. */
export async function askGit(folder: string): Promise<GitView | undefined> {
  const ignored = await listFiles(folder, "--others", "--ignored", "--exclude-standard", "--directory");
  if (!ignored || ignored.has(folder)) return undefined;
  return { ignored, tracked: (await listFiles(folder)) ?? new Set() };
}

/** The top of the repository, if that tracks any of the folder's files. Otherwise it may be a home folder's. */
export async function projectOf(folder: string): Promise<string> {
  const up = (await listFiles(folder))?.size ? await git(folder, "rev-parse", "--show-cdup") : undefined;
  return resolve(folder, up?.trim() ?? ".");
}
