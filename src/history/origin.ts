// The commit and the change that a run has just tested.
import { type ChangeFlags, namesChange, pathFrom, readChange } from "./change.ts";
import { Repository } from "./git.ts";
import type { RunOrigin } from "./import/record.ts";

/**
 * With no flag to name it, the change is what is not committed or, in a clean checkout such as CI's, the last commit.
 * Runs leave reports and logs behind, so an untracked file counts only inside one of the cases' `folders`.
 */
export async function originOfRun(
  flags: ChangeFlags,
  folders: readonly string[],
  signal: AbortSignal,
): Promise<RunOrigin & { root: string }> {
  const repository = await Repository.around(".", signal);
  const named = namesChange(flags) ? await readChange(flags, repository) : undefined;
  if (typeof repository === "string") return { root: process.cwd(), files: named };
  const { root } = repository;
  const [commit, parent, untracked] = await Promise.all([
    repository.find("HEAD"),
    repository.find("HEAD~1"),
    repository.untracked(),
  ]);
  if (commit === undefined) return { root, files: named };
  const inCases = folders.map((folder) => `${pathFrom(root, folder)}/`);
  const added = untracked.filter((path) => inCases.some((folder) => path.startsWith(folder))).map((path) => ({ path }));
  const uncommitted = [...(await repository.diff(commit)), ...added];
  const dirty = uncommitted.length > 0;
  const files =
    named ?? (dirty ? uncommitted : parent === undefined ? undefined : await repository.diff(parent, commit));
  return { root, commit, dirty, files };
}
