// The exchange format: a folder of JSON Lines files, each of which may be gzipped.

import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import * as z from "zod";
import { formatPath } from "../../data/json.ts";
import { type CaseCoverage, isCaseCoverage } from "../../record/case-coverage.ts";
import { attempt, codeOf, reasonOf, type Source, UserError, type Warn } from "../../util/errors.ts";
import { decodeText, readText } from "../../util/text.ts";
import { count, listSome } from "../../util/words.ts";
import { cleanPath } from "../change.ts";
import { type Batch, combineResults, type NewRun, type TestOutcome, type TestResult } from "../model.ts";
import { parseTime, timeAdvice } from "../times.ts";

/** Raised only when an older reader would misread a folder. One without the file is in format 1. */
export const exchangeFormat = { number: 1, file: "format.json" };

const maxMebibytes = 1024;
const maxLines = 2_000_000;

const optional = <T extends z.ZodType>(type: T) => type.nullish().transform((value) => value ?? undefined);
const name = z.string().regex(/^[^\0]+$/, "must be text that is not empty");
const path = name.transform(cleanPath);
const amount = z.number().nonnegative();
const time = z
  .string()
  .transform(parseTime)
  .pipe(z.number(`must be ${timeAdvice}`));
const id = z.preprocess((value) => (typeof value === "number" ? String(value) : value), name);
const files = z.array(
  z.preprocess(
    (file) => (typeof file === "string" ? { path: file } : file),
    z.object({ path, additions: optional(amount), deletions: optional(amount) }),
  ),
);

const lineTypes = {
  runs: z.object({
    id,
    time,
    commit: optional(name),
    dirty: optional(z.boolean()),
    files: optional(files),
    failed: z.array(id),
    flaky: optional(z.array(id)),
    passed: optional(z.array(id)),
    durations: optional(z.record(name, amount)),
  }),
  tests: z.object({ id, path: optional(z.string().transform(cleanPath)), duration: optional(amount) }),
  commits: z.object({ id, time, files }),
  deps: z.object({ id, uses: z.array(name) }),
  flaky: z.object({ id }),
  coverage: z.custom<CaseCoverage>(isCaseCoverage, "must be per-case coverage, as seatrial exports it"),
};

type Part = keyof typeof lineTypes;
type Line<P extends Part> = z.output<(typeof lineTypes)[P]>;

function fileOf(folder: string, part: Part): string | undefined {
  const found = [`${part}.jsonl`, `${part}.jsonl.gz`].filter((file) => existsSync(join(folder, file)));
  if (found.length > 1) throw new UserError(`this folder has both ${found.join(" and ")}; keep one`, { file: folder });
  return found[0] && join(folder, found[0]);
}

export function isExchangeFolder(folder: string): boolean {
  return (fileOf(folder, "runs") ?? fileOf(folder, "tests")) !== undefined;
}

export function readExchange(folder: string, warn: Warn): Batch {
  checkFormat(join(folder, exchangeFormat.file));
  for (const part of ["runs", "tests"] as const) {
    if (!fileOf(folder, part))
      throw new UserError(`this folder lacks ${part}.jsonl, which is required`, { file: folder });
  }
  const tests = readLines(folder, "tests");
  const listed = new Set(tests.map((test) => test.id));
  const unlisted = new Set<string>();
  const firstLines = new Map<string, number | undefined>();
  const runs: NewRun[] = [];
  for (const { read, source } of linesOf(folder, "runs")) {
    const { id, time, commit, dirty, files, failed, passed } = read();
    const key = `${time} ${id}`;
    if (firstLines.has(key)) throw new UserError(`run ${id} is already on line ${firstLines.get(key)}`, source);
    firstLines.set(key, source.line);
    for (const test of failed) if (!listed.has(test)) unlisted.add(test);
    runs.push({
      id,
      time,
      commit,
      dirty,
      files,
      complete: passed !== undefined,
      // Read again when they are stored, since as objects all runs' results take ten times the file's size.
      get results() {
        return resultsIn(read());
      },
    });
  }
  if (unlisted.size > 0) {
    warn(`added ${count(unlisted.size, "failed test")} that tests.jsonl lacks: ${listSome([...unlisted])}`, {
      file: folder,
    });
  }
  const flaky = readLines(folder, "flaky").filter((test) => listed.has(test.id) || unlisted.has(test.id));
  return {
    tests: [
      ...tests.map(({ id, path, duration }) => ({
        id,
        path: path || undefined,
        durationMs: duration && duration * 1000,
      })),
      ...flaky.map(({ id }) => ({ id, listedFlaky: true })),
    ],
    runs,
    commits: readLines(folder, "commits"),
    coverage: readLines(folder, "coverage"),
    deps: new Map(readLines(folder, "deps").map(({ id, uses }) => [id, uses])),
  };
}

function checkFormat(file: string): void {
  if (!existsSync(file)) return;
  const { format } = parseLine(readText(file), z.object({ format: z.int().positive() }), { file });
  if (format <= exchangeFormat.number) return;
  throw new UserError(
    `this folder is in format ${format}, and this seatrial reads up to format ${exchangeFormat.number}; upgrade seatrial`,
    { file },
  );
}

function resultsIn({ failed, flaky = [], passed, durations = {} }: Line<"runs">): TestResult[] {
  const having = (outcome: TestOutcome, tests: string[]) => tests.map((test) => ({ test, outcome }));
  const timed = Object.entries(durations).map(
    ([test, seconds]): TestResult => ({ test, outcome: "passed", durationMs: seconds * 1000 }),
  );
  return combineResults([
    ...having("failed", failed),
    ...having("flaky", flaky),
    ...having("passed", passed ?? []),
    ...timed,
  ]);
}

function readLines<P extends Part>(folder: string, part: P): Line<P>[] {
  return Array.from(linesOf(folder, part), ({ read }) => read());
}

function* linesOf<P extends Part>(folder: string, part: P): Generator<{ read(): Line<P>; source: Source }> {
  const file = fileOf(folder, part);
  if (!file) return;
  const bytes = readBytes(file);
  for (let start = 0, end = 0, line = 1; start < bytes.length; start = end + 1, line++) {
    const found = bytes.indexOf("\n", start);
    end = found < 0 ? bytes.length : found;
    const source = { file, line };
    if (line > maxLines) throw new UserError("the file has more than the limit of 2 million lines", source);
    const [from, to] = [start, end];
    const text = () => decodeLine(bytes.subarray(from, to), source).trim();
    if (text() !== "") yield { read: () => parseLine<object>(text(), lineTypes[part], source) as Line<P>, source };
  }
}

function decodeLine(bytes: Uint8Array, source: Source): string {
  try {
    return decodeText(bytes, source.file);
  } catch (error) {
    throw error instanceof UserError ? new UserError(error.message, source) : error;
  }
}

function parseLine<T>(text: string, type: z.ZodType<T>, source: Source): T {
  const value = attempt(() => JSON.parse(text));
  if (value === undefined) throw new UserError("this line is not JSON; each line must hold one whole object", source);
  const { data, error } = type.safeParse(value);
  if (data) return data;
  const { path = [], message = "" } = error?.issues[0] ?? {};
  const place = formatPath(path.map((key) => (typeof key === "number" ? key : String(key)))) || "this line";
  const fault = /received undefined/.test(message) ? " is missing" : `: ${message.replace("Invalid input: ", "")}`;
  throw new UserError(place + fault, source);
}

function readBytes(file: string): Buffer {
  const maxOutputLength = maxMebibytes * 2 ** 20;
  const tooLarge = `it holds more than the limit of ${maxMebibytes} MiB`;
  try {
    if (statSync(file).size > maxOutputLength) throw new Error(tooLarge);
    const bytes = readFileSync(file);
    return file.endsWith(".gz") ? gunzipSync(bytes, { maxOutputLength }) : bytes;
  } catch (error) {
    const reason = codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge : reasonOf(error);
    throw new UserError(`cannot read the file: ${reason}`, { file });
  }
}
