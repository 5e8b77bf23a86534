import { statSync } from "node:fs";
import { readChangedFiles } from "../../history/change.ts";
import { defaultHistoryFile } from "../../history/database.ts";
import { exportHistory } from "../../history/export.ts";
import { Repository } from "../../history/git.ts";
import { readClassFiles } from "../../history/import/class-files.ts";
import { type ImportOptions, readPaths } from "../../history/import/paths.ts";
import { orNamed } from "../../history/import/walk.ts";
import type { Batch } from "../../history/model.ts";
import { readAsBatch, readSources } from "../../history/read.ts";
import { addToHistory } from "../../history/write.ts";
import { UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { print, warn } from "./output.ts";
import type { HistoryFlags, ImportFlags } from "./register.ts";
import { existingHistory } from "./sources.ts";

export async function importPaths(paths: string[], flags: ImportFlags): Promise<number> {
  const { history = defaultHistoryFile, at, separate, classes } = flags;
  if (paths.length === 0 && !classes) throw new UserError("name the reports, records or folders to import");
  const options = { ...(await occasionOf(flags)), at, separate, known: readSources(history), warn };
  const { batches, knownReports } = await readPaths(paths, options);
  const deps = classes && readClassFiles(classes);
  store(history, [...batches, { deps }], knownReports);
  if (deps) print([`stored what ${deps.size} classes use`]);
  return 0;
}

export async function merge(files: string[], { history = defaultHistoryFile }: HistoryFlags): Promise<number> {
  for (const file of files) orNamed(file, () => statSync(file));
  store(history, files.map(readAsBatch), 0);
  return 0;
}

export async function exportTo(folder: string, flags: HistoryFlags): Promise<number> {
  const history = existingHistory(flags);
  exportHistory(history, folder);
  print([`wrote ${count(history.runs.length, "run")} of ${count(history.tests.length, "test")} to ${folder}`]);
  return 0;
}

function store(file: string, batches: Batch[], knownReports: number): void {
  const { runs, knownRuns, tests } = addToHistory(file, batches);
  const known = [knownRuns > 0 && count(knownRuns, "run"), knownReports > 0 && count(knownReports, "report")].filter(
    Boolean,
  );
  const had = known.length > 0 ? `; it already had ${known.join(" and ")}` : "";
  print([`added ${count(runs, "run")} and ${count(tests, "new test")} to ${file}${had}`]);
}

/** What the flags say was tested. */
async function occasionOf(flags: ImportFlags): Promise<Pick<ImportOptions, "root" | "origin" | "commitTime">> {
  const found = await Repository.around(".");
  const repository = typeof found === "string" ? undefined : found;
  const root = repository?.root ?? process.cwd();
  const ref = flags.commit ?? (flags.since === undefined ? undefined : "HEAD");
  if (flags.changed !== undefined) {
    // With the files given, the commit need only be a name.
    const commit = ref && (await repository?.find(ref));
    const commitTime = commit ? await repository?.timeOf(commit) : undefined;
    return { root, origin: { commit: commit ?? ref, files: readChangedFiles(flags.changed, root) }, commitTime };
  }
  if (ref === undefined) return { root, origin: {} };
  if (!repository) throw new UserError(`cannot tell what ${ref} changed: ${found}; list the files with --changed FILE`);
  const commit = await repository.resolve(ref);
  const base =
    flags.since === undefined ? await repository.before(1, commit) : await repository.forkPoint(flags.since, commit);
  return {
    root,
    origin: { commit, files: await repository.diff(base, commit) },
    commitTime: await repository.timeOf(commit),
  };
}
