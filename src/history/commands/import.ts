import { statSync } from "node:fs";
import { UserError } from "../../util/errors.ts";
import type { Printer } from "../../util/printer.ts";
import { count } from "../../util/words.ts";
import { readChangedFiles } from "../change.ts";
import { readCoverage } from "../coverage.ts";
import { defaultHistoryFile } from "../database.ts";
import { exportHistory } from "../export.ts";
import { Repository } from "../git.ts";
import { readClassFiles } from "../import/class-files.ts";
import { type ImportOptions, readPaths } from "../import/paths.ts";
import { orNamed } from "../import/walk.ts";
import type { Batch } from "../model.ts";
import { existingHistory, readAsBatch, readRecent, readSources } from "../read.ts";
import type { TestNames } from "../rename.ts";
import { addToHistory } from "../write.ts";

export interface ImportRequest {
  history?: string;
  commit?: string;
  since?: string;
  changed?: string;
  at?: number;
  separate?: boolean;
  classes?: string[];
}

export async function importPaths(
  paths: string[],
  request: ImportRequest,
  namesIn: (repository?: Repository) => Promise<TestNames>,
  printer: Printer,
): Promise<void> {
  const { history = defaultHistoryFile, at, separate, classes } = request;
  if (paths.length === 0 && !classes) throw new UserError("name the reports, records or folders to import");
  const found = await Repository.around(".");
  const [occasion, names] = await Promise.all([
    occasionOf(request, found),
    namesIn(typeof found === "string" ? undefined : found),
  ]);
  const known = readSources(history);
  const options = { ...occasion, at, separate, known, stored: readRecent(history, 0).tests, names, warn: printer.warn };
  const { batches, knownReports } = await readPaths(paths, options);
  const deps = classes && readClassFiles(classes);
  store(history, [...batches, { deps }], knownReports, printer);
  if (deps) printer.print([`stored what ${deps.size} classes use`]);
}

export async function merge(files: string[], history = defaultHistoryFile, printer: Printer): Promise<void> {
  for (const file of files) orNamed(file, () => statSync(file));
  store(history, files.map(readAsBatch), 0, printer);
}

export async function exportTo(folder: string, file: string | undefined, printer: Printer): Promise<void> {
  const history = existingHistory(file);
  exportHistory(history, folder, readCoverage(file ?? defaultHistoryFile));
  printer.print([`wrote ${count(history.runs.length, "run")} of ${count(history.tests.length, "test")} to ${folder}`]);
}

function store(file: string, batches: Batch[], knownReports: number, printer: Printer): void {
  const { runs, knownRuns, tests } = addToHistory(file, batches);
  const known = [knownRuns > 0 && count(knownRuns, "run"), knownReports > 0 && count(knownReports, "report")].filter(
    Boolean,
  );
  const had = known.length > 0 ? `; it already had ${known.join(" and ")}` : "";
  printer.print([`added ${count(runs, "run")} and ${count(tests, "new test")} to ${file}${had}`]);
}

/** What the request says was tested. */
async function occasionOf(
  request: ImportRequest,
  found: Repository | string,
): Promise<Pick<ImportOptions, "root" | "origin" | "commitTime">> {
  const repository = typeof found === "string" ? undefined : found;
  const root = repository?.root ?? process.cwd();
  const ref = request.commit ?? (request.since === undefined ? undefined : "HEAD");
  if (request.changed !== undefined) {
    // With the files given, the commit need only be a name.
    const commit = ref && (await repository?.find(ref));
    const commitTime = commit ? await repository?.timeOf(commit) : undefined;
    return { root, origin: { commit: commit ?? ref, files: readChangedFiles(request.changed, root) }, commitTime };
  }
  if (ref === undefined) return { root, origin: {} };
  if (!repository) throw new UserError(`cannot tell what ${ref} changed: ${found}; list the files with --changed FILE`);
  const commit = await repository.resolve(ref);
  const base =
    request.since === undefined
      ? await repository.before(1, commit)
      : await repository.forkPoint(request.since, commit);
  return {
    root,
    origin: { commit, files: await repository.diff(base, commit) },
    commitTime: await repository.timeOf(commit),
  };
}
