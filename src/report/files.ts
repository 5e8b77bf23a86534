// The reports that are written as files when a run ends.
import { existsSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Recorded } from "../record/read.ts";
import { isOutOfRoom, reasonOf, UserError } from "../util/errors.ts";
import { junitReport } from "./junit.ts";
import { tapReport } from "./tap.ts";
import { type Granularity, reportTree } from "./tree.ts";

export type { Recorded };

const omitZeroAssertions = (key: string, value: unknown) => (key === "assertions" && value === 0 ? undefined : value);

const writers = {
  xml: ({ state }, granularity) => junitReport(reportTree(state, granularity)),
  json: ({ state }, granularity) => `${JSON.stringify(reportTree(state, granularity), omitZeroAssertions, 2)}\n`,
  tap: ({ state }) => tapReport(state),
  html: async (run) => (await import("./html/document.ts")).htmlReport(run),
  intervals: async (run) => (await import("./openshift.ts")).intervalsReport(run),
  coverage: async ({ state }) => (await import("../coverage/markdown.ts")).coverageReport(state),
  "go-cover": async ({ state }) =>
    (await import("../coverage/go/profile.ts")).coverProfile(state.coverage?.go ?? { mode: "set", files: [] }),
  "chainsaw-json": async ({ state }) => (await import("./chainsaw.ts")).chainsawJson(state),
  "junit-test": async ({ state }) => (await import("./chainsaw.ts")).chainsawJunit(state, "test"),
  "junit-step": async ({ state }) => (await import("./chainsaw.ts")).chainsawJunit(state, "step"),
  "junit-operation": async ({ state }) => (await import("./chainsaw.ts")).chainsawJunit(state, "operation"),
} satisfies Record<string, (run: Recorded, granularity: Granularity) => string | Promise<string>>;

export type ReportFormat = keyof typeof writers;

/** Those that can be asked for by name. */
export const reportFormats = (Object.keys(writers) as ReportFormat[]).filter((format) => format !== "go-cover");

export interface ReportOptions {
  formats: ReportFormat[];
  directory: string;
  name: string;
  granularity: Granularity;
  /** In place of the path that the directory and the name would make. */
  files?: Partial<Record<ReportFormat, string>>;
}

const extensions: Partial<Record<ReportFormat, string>> = {
  intervals: "intervals.json",
  coverage: "coverage.md",
  "go-cover": "cover.out",
  "chainsaw-json": "chainsaw.json",
  "junit-test": "tests.xml",
  "junit-step": "steps.xml",
  "junit-operation": "operations.xml",
};

const fileOf = (format: ReportFormat, options: ReportOptions) =>
  options.files?.[format] ?? join(options.directory, `${options.name}.${extensions[format] ?? format}`);

/** A Go profile comes with `coverage`. If the run has none, an earlier run's is emptied, so that CI does not upload it. */
export function formatsFor({ coverage }: Recorded["state"], options: ReportOptions): ReportFormat[] {
  const { formats } = options;
  const hasProfile = formats.includes("coverage") && (coverage?.go || existsSync(fileOf("go-cover", options)));
  return hasProfile ? [...new Set([...formats, "go-cover" as const])] : formats;
}

/** Gives the file's path. */
export async function writeReport(run: Recorded, format: ReportFormat, options: ReportOptions): Promise<string> {
  const file = fileOf(format, options);
  const text = await writers[format](run, options.granularity);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return file;
  } catch (error) {
    // Half a report could be taken for a whole one.
    if (isOutOfRoom(error) && lstatSync(file, { throwIfNoEntry: false })?.isFile()) rmSync(file, { force: true });
    throw new UserError(`cannot write the report ${file}: ${reasonOf(error)}`);
  }
}
