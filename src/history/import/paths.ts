// Turns the paths given to `history import` into batches. It reads them all before anything is stored.
import { closeSync, openSync, readSync, statSync } from "node:fs";
import { basename, resolve } from "node:path";
import { eventsFile } from "../../record/write.ts";
import { UserError, type Warn } from "../../util/errors.ts";
import { readFileBytes } from "../../util/text.ts";
import { count, listSome } from "../../util/words.ts";
import { digest } from "../cases.ts";
import { type Batch, combineResults, type Test } from "../model.ts";
import { readAsBatch } from "../read.ts";
import { renamedBatches, type TestNames } from "../rename.ts";
import { isExchangeFolder, readExchange } from "./exchange.ts";
import { decodeReport, NotAReportError } from "./junit.ts";
import { batchOfRun, type RunOrigin, readRunRecord } from "./record.ts";
import { earliest, isJson, type Report, readReport } from "./report.ts";
import { filesUnder, isFolder, orNamed } from "./walk.ts";

export interface ImportOptions {
  root: string;
  origin: RunOrigin;
  at?: number;
  /** For reports that do not say when they ran. */
  commitTime?: number;
  /** Whether each report is a run of its own. */
  separate?: boolean;
  /** The sources that the store has already. */
  known: ReadonlySet<string>;
  /** The tests that it has. */
  stored: readonly Test[];
  names: TestNames;
  warn: Warn;
}

interface ReportFile extends Report {
  source: string;
  /** The source that it shares with the other report of its run. */
  shared?: string;
  modified: number;
}

export async function readPaths(paths: readonly string[], options: ImportOptions) {
  const batches: Batch[] = [];
  const reports = new Map<string, ReportFile>();
  const addFile = async (file: string, wasNamed: boolean) => {
    const start = startOf(file);
    if (start.startsWith("SQLite format 3\0")) batches.push(readAsBatch(file));
    else if (/^\s*\{/.test(start) && !/\.xml$/i.test(file)) {
      batches.push(batchOfRun(await readRunRecord(file), options.origin, options.root));
    } else {
      const report = readReportFile(file, wasNamed, options);
      const key = report?.shared ?? report?.source ?? "";
      // Of Ginkgo's two reports, the JSON says more.
      if (report && (isJson(start) || !reports.has(key))) reports.set(key, report);
      return report !== undefined;
    }
    return true;
  };
  for (const path of new Map(paths.map((path) => [resolve(path), path])).values()) {
    if (!isFolder(path)) await addFile(path, true);
    else if (isExchangeFolder(path)) batches.push(readExchange(path, options.warn));
    else {
      let found = false;
      for (const file of filesUnder(path).filter(isLikely)) found = (await addFile(file, false)) || found;
      if (!found)
        throw new UserError("this folder holds no JUnit reports, Ginkgo reports, run records or runs.jsonl", {
          file: path,
        });
    }
  }
  const known = new Set([...options.known, ...batches.flatMap(({ sources = [] }) => sources)]);
  const fresh = [...reports.values()].filter(
    ({ source, shared = "", fingerprint = "" }) => ![source, shared, fingerprint].some((name) => known.has(name)),
  );
  const runs = options.separate ? fresh.map((report) => [report]) : fresh.length > 0 ? [fresh] : [];
  const others = fresh.flatMap(({ otherFailures }) => otherFailures);
  if (others.length > 0)
    options.warn(`left out ${count(others.length, "failure")} outside any test: ${listSome(others)}`);
  const ofReports = runs.map((ofRun) => batchOfReports(ofRun, options));
  return {
    batches: [...batches, ...renamedBatches(ofReports, options.stored, options.names)],
    knownReports: reports.size - fresh.length,
  };
}

function isLikely(file: string): boolean {
  if (/\.json$/i.test(file)) return /^\uFEFF?\s*\[\s*\{\s*"SuitePath"/.test(startOf(file));
  return /\.xml$/i.test(file) || [eventsFile, "history.db"].includes(basename(file));
}

function readReportFile(file: string, wasNamed: boolean, options: ImportOptions): ReportFile | undefined {
  const text = decodeReport(readFileBytes(file), file);
  const { origin, at, root, names } = options;
  try {
    const report = readReport(text, file, root, names);
    if (wasNamed && report.tests.length + report.otherFailures.length === 0)
      options.warn("this report holds no test cases", { file });
    // A report with no times in it may be the same, byte for byte, for another commit.
    const occasion = JSON.stringify([origin.commit, at, origin.commit ? undefined : origin.files]);
    const shared = report.ginkgoRun && `ginkgo:${digest(report.ginkgoRun, occasion)}`;
    return {
      ...report,
      shared,
      source: `report:${digest(text, occasion)}`,
      modified: Math.floor(statSync(file).mtimeMs),
    };
  } catch (error) {
    if (error instanceof NotAReportError && !wasNamed) return undefined;
    throw error;
  }
}

function batchOfReports(reports: ReportFile[], { origin, at, commitTime }: ImportOptions): Batch {
  const sources = reports.map(({ source }) => source).sort();
  const stated = earliest(reports.map(({ time }) => time));
  const time = at ?? stated ?? commitTime ?? earliest(reports.map(({ modified }) => modified)) ?? 0;
  const results = combineResults(reports.flatMap((report) => report.results));
  const run = { ...origin, id: `junit-${digest(...sources).slice(0, 16)}`, time, complete: true, results };
  return {
    tests: reports.flatMap(({ tests }) => tests),
    runs: results.length > 0 ? [run] : [],
    sources: [...sources, ...reports.flatMap(({ shared }) => shared ?? [])],
  };
}

function startOf(file: string): string {
  return orNamed(file, () => {
    // A pipe can be read only once.
    if (!statSync(file).isFile()) return "";
    const descriptor = openSync(file, "r");
    try {
      const bytes = Buffer.alloc(64);
      return bytes.toString("utf8", 0, readSync(descriptor, bytes));
    } finally {
      closeSync(descriptor);
    }
  });
}
