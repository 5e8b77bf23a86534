// Collects a repository's Actions runs. Each is stored as soon as it is read, so a crawl that stops can resume.
import picomatch from "picomatch/posix.js";
import { getKey, getList, getPath, getString, type Json } from "../../data/json.ts";
import { UserError, type Warn } from "../../util/errors.ts";
import { decodeReport, NotAReportError } from "../import/junit.ts";
import { type Report, readReport } from "../import/report.ts";
import { unzip } from "../import/walk.ts";
import {
  type Batch,
  type ChangedFile,
  combineResults,
  type Test,
  type TestOutcome,
  type TestResult,
} from "../model.ts";
import { readRecent, readSources } from "../read.ts";
import { parseTime } from "../times.ts";
import { addToHistory } from "../write.ts";
import { type GitHub, maxDownloadBytes } from "./api.ts";
import { failuresInLog } from "./logs.ts";

export interface CrawlOptions {
  /** OWNER/REPO. */
  repository: string;
  history: string;
  branch?: string;
  /** A workflow's name, or its file's. */
  workflow?: string;
  /** A pattern for the names of the artifacts to open. */
  artifacts?: string;
  after?: number;
  maxRuns?: number;
  warn: Warn;
  say(text: string): void;
}

export interface Crawled {
  added: number;
  known: number;
  /** Runs that failed with no failed test to be found, as when the code did not compile. */
  unexplained: number;
}

const isFailure = (item: Json) => ["failure", "timed_out"].includes(getString(item, "conclusion") ?? "");
const idOf = (item: Json) => encodeURIComponent(String(getKey(item, "id")));
const attemptOf = (item: Json) => Number(getKey(item, "run_attempt") ?? 1);

export async function crawl(github: GitHub, options: CrawlOptions): Promise<Crawled> {
  const { repository, history, branch, workflow, after = -Infinity, maxRuns = Infinity } = options;
  const done = readSources(history);
  const reader = new RunReader(github, options);
  const crawled = { added: 0, known: 0, unexplained: 0 };
  const seen = new Set<string>();
  let exists = false;
  // GitHub cuts a filtered list at 1,000 runs, so the filters are applied here.
  for await (const page of github.pages(`repos/${repository}/actions/runs?per_page=100`)) {
    exists = true;
    for (const run of getList(page, "workflow_runs")) {
      const time = parseTime(getString(run, "created_at") ?? "");
      if (time === undefined) continue;
      if (time < after || crawled.added >= maxRuns) return crawled;
      const names = [getString(run, "name"), getString(run, "path")?.replace(/^.*\/|@.*/g, "")];
      if ((branch && getString(run, "head_branch") !== branch) || (workflow && !names.includes(workflow))) continue;
      if (!isFailure(run) && getString(run, "conclusion") !== "success") continue;
      const id = `github:${repository.toLowerCase()}/${idOf(run)}${attemptOf(run) > 1 ? `#${attemptOf(run)}` : ""}`;
      // A run that starts during the crawl pushes one that was read onto the next page.
      if (seen.has(id)) continue;
      seen.add(id);
      if (done.has(id)) {
        crawled.known++;
        continue;
      }
      const batch = await reader.read(run, id, time);
      addToHistory(history, [{ ...batch, sources: [id] }]);
      crawled[batch.runs ? "added" : "unexplained"]++;
      if (batch.runs && crawled.added % 25 === 0) options.say(`${crawled.added} runs so far`);
    }
  }
  if (!exists)
    throw new UserError(`GitHub has no repository ${repository}; a private one needs a token in GITHUB_TOKEN`);
  return crawled;
}

class RunReader {
  readonly #repository: string;
  readonly #changes = new Map<string, ChangedFile[] | undefined>();
  readonly #knownIds: Set<string>;

  constructor(
    private readonly github: GitHub,
    private readonly options: CrawlOptions,
  ) {
    this.#repository = `repos/${options.repository}`;
    this.#knownIds = new Set(readRecent(options.history, 0).tests.map(({ id }) => id));
  }

  async read(run: Json, id: string, time: number): Promise<Batch> {
    const reports = await this.#reports(run);
    const tests = reports.flatMap((report) => report.tests);
    const reported = reports.flatMap((report) => report.results);
    for (const test of tests) this.#knownIds.add(test.id);
    const needsLogs = attemptOf(run) > 1 || (isFailure(run) && !reported.some(({ outcome }) => outcome === "failed"));
    const logged = needsLogs ? await this.#logged(run) : [];
    const fromLogs = logged.map(({ test, outcome }): TestResult => ({ test: test.id, outcome }));
    // An artifact of an earlier attempt may still be there, with a failure that the last attempt did not have.
    const flaked = new Set(fromLogs.filter(({ outcome }) => outcome === "flaky").map(({ test }) => test));
    const wasRetried = (test: string) => attemptOf(run) > 1 && (!isFailure(run) || flaked.has(test));
    const settled = reported.map(
      (one): TestResult => (one.outcome === "failed" && wasRetried(one.test) ? { ...one, outcome: "flaky" } : one),
    );
    const results = combineResults([...settled, ...fromLogs]);
    if (isFailure(run) && !results.some(({ outcome }) => outcome === "failed")) return {};
    const commit = getString(run, "head_sha");
    const files = commit === undefined ? undefined : await this.#change(run, commit);
    return {
      tests: [...tests, ...logged.map(({ test }) => test)],
      runs: [{ id, time, commit, files, results, complete: reported.length > 0 }],
    };
  }

  async #all(path: string, key: string): Promise<Json[] | undefined> {
    let items: Json[] | undefined;
    for await (const page of this.github.pages(`${this.#repository}/${path}`))
      items = [...(items ?? []), ...getList(page, key)];
    return items;
  }

  async #reports(run: Json): Promise<Report[]> {
    const isWanted = picomatch(this.options.artifacts ?? "**", { dot: true });
    const reports: Report[] = [];
    for (const artifact of (await this.#all(`actions/runs/${idOf(run)}/artifacts?per_page=100`, "artifacts")) ?? []) {
      const name = getString(artifact, "name") ?? "";
      if (getKey(artifact, "expired") === true || !isWanted(name)) continue;
      const place = `artifact ${name} of run ${idOf(run)}`;
      if (Number(getKey(artifact, "size_in_bytes")) > maxDownloadBytes) {
        const limit = `${maxDownloadBytes / 2 ** 20} MiB`;
        this.options.warn(`skipped: it is larger than the limit of ${limit}`, { file: place });
        continue;
      }
      const body = await this.github.bytes(`${this.#repository}/actions/artifacts/${idOf(artifact)}/zip`);
      for (const [entry, bytes] of (body && this.#orWarn(() => xmlFilesIn(body, name, place))) ?? []) {
        const file = `${place}: ${entry}`;
        const report = this.#orWarn(() => readReport(decodeReport(bytes, file), file, this.#workspace()));
        if (report) reports.push(report);
      }
    }
    return reports;
  }

  /** Where GitHub's Linux runners check a repository out. */
  #workspace(): string {
    const name = this.options.repository.split("/")[1];
    return `/home/runner/work/${name}/${name}`;
  }

  /** One bad artifact must not stop every later crawl at the same run. */
  #orWarn<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      if (!(error instanceof NotAReportError)) this.options.warn(`skipped: ${error.message}`, error.source);
      return undefined;
    }
  }

  /** A failure in a job that passed when it was run again is a flake. */
  async #logged(run: Json): Promise<{ test: Test; outcome: TestOutcome }[]> {
    const jobs = (await this.#all(`actions/runs/${idOf(run)}/jobs?filter=all&per_page=100`, "jobs")) ?? [];
    const logged: { test: Test; outcome: TestOutcome }[] = [];
    for (const job of jobs.filter(isFailure)) {
      const isRetry = (other: Json) =>
        getString(other, "name") === getString(job, "name") && attemptOf(other) > attemptOf(job);
      const outcome = jobs.some((other) => isRetry(other) && getString(other, "conclusion") === "success")
        ? "flaky"
        : "failed";
      const log = await this.github.bytes(`${this.#repository}/actions/jobs/${idOf(job)}/logs`);
      for (const test of failuresInLog(log?.toString() ?? "")) logged.push({ test: this.#inFull(test), outcome });
    }
    return logged;
  }

  /** Logs often leave out the start of a name: Gradle's the package, gotestsum's the module. */
  #inFull(test: Test): Test {
    if (this.#knownIds.has(test.id)) return test;
    const [id, other] = [...this.#knownIds].filter(
      (known) => known.endsWith(`.${test.id}`) || known.endsWith(`/${test.id}`),
    );
    return id !== undefined && other === undefined ? { id } : test;
  }

  /** The whole pull request where the run names one at its own commit, and otherwise that commit. */
  async #change(run: Json, commit: string): Promise<ChangedFile[] | undefined> {
    const request = getList(run, "pull_requests").find((one) => getPath(one, "head", "sha") === commit);
    const base = getString(request, "base", "sha");
    const head = encodeURIComponent(commit);
    for (const path of [...(base ? [`compare/${encodeURIComponent(base)}...${head}`] : []), `commits/${head}`]) {
      if (!this.#changes.has(path)) this.#changes.set(path, (await this.#all(path, "files"))?.flatMap(changedFiles));
      const files = this.#changes.get(path);
      if (files?.length) return files;
    }
    return undefined;
  }
}

/** upload-artifact with `archive: false` stores one file as it is, under its own name, and serves it at the same path. */
function xmlFilesIn(body: Buffer, name: string, place: string): [string, Uint8Array][] {
  const isXml = (file: string) => /\.xml$/i.test(file);
  if (body.toString("latin1", 0, 2) === "PK") return unzip(body, place, isXml);
  return isXml(name) ? [[name, body]] : [];
}

function changedFiles(file: Json): ChangedFile[] {
  const [path, former] = [getString(file, "filename"), getString(file, "previous_filename")];
  const lines = (key: string) => Number(getKey(file, key)) || 0;
  return [
    ...(path ? [{ path, additions: lines("additions"), deletions: lines("deletions") }] : []),
    ...(former ? [{ path: former }] : []),
  ];
}
