// The parts of a config that all commands share.
import { findConfig } from "../formats/common/config-file.ts";
import { parseDuration } from "../util/duration.ts";
import type { Warn } from "../util/errors.ts";
import { clusterConfig } from "./cluster.ts";
import type { Overrides } from "./overrides.ts";
import { reportOptions } from "./reports.ts";
import type { RunConfig } from "./run-config.ts";
import type { MergedSuite } from "./test-suite.ts";
import { mergeSuite } from "./test-suite.ts";

const defaultParallel = 8;

/** `build` gives the parts that are the command's own. Its warnings are kept in the config. */
export async function buildConfig(build: (warn: Warn) => Promise<Omit<RunConfig, "warnings">>): Promise<RunConfig> {
  const warnings: RunConfig["warnings"] = [];
  return { ...(await build((message, source, options) => warnings.push({ message, source, ...options }))), warnings };
}

/** A run with no cases, monitors or history. */
export function baseConfig(overrides: Overrides, warn: Warn, suite = mergeSuite(undefined, overrides)) {
  const { run = {}, output = {}, rerun = { command: [], options: [] } } = overrides;
  const { fields } = suite;
  const { stepDelayMs, repeat, pauseOnFailure, waitForTeardown } = run;
  const { record, verbose, quiet, noColor } = output;
  return {
    name: fields.metadata?.name ?? "",
    sources: [],
    cluster: clusterConfig(suite, overrides, warn),
    schedule: {
      ...{ stepDelayMs, repeat, pauseOnFailure, waitForTeardown },
      parallel: fields.parallel || defaultParallel,
      retries: fields.retries,
      failFast: fields.failFast,
      maxTimeMs: run.maxTimeMs ?? (fields.maxTime === undefined ? undefined : parseDuration(String(fields.maxTime))),
    },
    selection: { history: false, order: "given" },
    output: { record, verbose, quiet, noColor, reports: reportOptions(output, warn, suite) },
    offline: overrides.cluster?.offline,
    rerun,
  } satisfies Omit<RunConfig, "warnings">;
}

/** The config file that is named, or else the one in the working directory. */
export async function readSuite(file: string | undefined, overrides: Overrides, warn: Warn): Promise<MergedSuite> {
  const found = file ?? findConfig("seatrial") ?? findConfig("kuttl-test");
  if (found === undefined) return mergeSuite(undefined, overrides);
  const { readSuiteFile } = await import("./read-suite.ts");
  return mergeSuite(readSuiteFile(found, overrides.suite?.strict, warn), overrides);
}
