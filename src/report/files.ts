// The reports that are written as files when a run ends.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { reasonOf, UserError } from "../data/errors.ts";
import type { RunState } from "../record/run-state.ts";
import { junitReport } from "./junit.ts";
import { tapReport } from "./tap.ts";
import { type Granularity, reportTree } from "./tree.ts";

const omitZeroAssertions = (key: string, value: unknown) => (key === "assertions" && value === 0 ? undefined : value);

const writers = {
  xml: (run, granularity) => junitReport(reportTree(run, granularity)),
  json: (run, granularity) => `${JSON.stringify(reportTree(run, granularity), omitZeroAssertions, 2)}\n`,
  tap: tapReport,
} satisfies Record<string, (run: RunState, granularity: Granularity) => string>;

export type ReportFormat = keyof typeof writers;

export const reportFormats = Object.keys(writers) as ReportFormat[];

export interface ReportOptions {
  formats: ReportFormat[];
  directory: string;
  name: string;
  granularity: Granularity;
}

/** Gives the file's path. */
export function writeReport(run: RunState, format: ReportFormat, options: ReportOptions): string {
  const file = join(options.directory, `${options.name}.${format}`);
  const text = writers[format](run, options.granularity);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
    return file;
  } catch (error) {
    throw new UserError(`cannot write the report ${file}: ${reasonOf(error)}`);
  }
}
