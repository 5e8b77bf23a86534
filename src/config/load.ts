// The config of a run of test folders: the config files in the working directory, and the overrides.

import { findConfig } from "../formats/common/config-file.ts";
import type { ReportFormat } from "../report/files.ts";
import type { SortedFolder } from "../suites/detect.ts";
import { isChainsawConfig, sortFolder } from "../suites/detect.ts";
import type { SuiteSource } from "../suites/source.ts";
import type { Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import { baseConfig, buildConfig, readSuite } from "./base.ts";
import type { ChainsawConfig } from "./chainsaw.ts";
import type { Overrides } from "./overrides.ts";
import type { RunConfig } from "./run-config.ts";
import type { MergedSuite } from "./test-suite.ts";
import { kuttlSource } from "./test-suite.ts";

interface Formats {
  sources: SuiteSource[];
  /** Each is missing if its format has no part in the run. */
  suite?: MergedSuite;
  chainsaw?: ChainsawConfig;
}

export function loadConfig(overrides: Overrides = {}): Promise<RunConfig> {
  return buildConfig(async (warn) => {
    const { sources, suite, chainsaw } = await readFormats(overrides, warn);
    const base = baseConfig(overrides, warn, suite);
    const { controllers, startKUDO, exec, isolateControllers, monitors, namespace, parallel } = suite?.fields ?? {};
    const hasControllers = controllers?.length || startKUDO;
    if (exec?.length && !hasControllers)
      warn("exec answers only the commands of controllers, and this suite has none", suite?.at("exec"));
    const { positions } = suite ?? {};
    const { schedule, output } = base;
    const files = chainsaw?.reportFiles ?? {};
    const limits = [parallel, chainsaw?.fields.parallel].flatMap((limit) => limit || []);
    const asked = [
      ...(Object.keys(files) as ReportFormat[]),
      ...(overrides.run?.coverage ? ["coverage" as const] : []),
    ];
    const formats = [...new Set([...output.reports.formats, ...asked])];
    if (formats.includes("coverage") && overrides.selection?.watch)
      throw new UserError("coverage is reported when a run ends, so it cannot be measured under --watch");
    const coversEachCase = overrides.run?.coverage === "per-case";
    if (coversEachCase && !hasControllers)
      throw new UserError(
        "--coverage=per-case measures the controllers that seatrial starts; list them under controllers in seatrial.yaml",
      );
    return {
      ...base,
      sources,
      controllers: hasControllers ? { controllers, startKUDO, exec, isolateControllers, positions } : undefined,
      monitors: {
        fields: monitors,
        positions: monitors && positions,
        overrides: overrides.monitors,
        homeNamespace: (namespace ?? chainsaw?.fields.namespace) || undefined,
      },
      schedule: {
        ...schedule,
        coversEachCase,
        parallel: coversEachCase ? 1 : limits.length > 0 ? Math.min(...limits) : schedule.parallel,
        repeat: schedule.repeat ?? chainsaw?.fields.repeatCount,
        failFast: schedule.failFast || chainsaw?.fields.failFast,
      },
      selection: { ...overrides.selection, passWithNoTests: overrides.suite?.passWithNoTests },
      output: { ...output, reports: { ...output.reports, files, formats } },
    };
  });
}

async function readFormats(overrides: Overrides, warn: Warn): Promise<Formats> {
  const { dirs: operands = [], format, suite: { file, crdDir, manifestDirs } = {}, chainsawNames = [] } = overrides;
  const { testDirs: chainsawDirs = [], testFile } = overrides.chainsaw ?? {};
  const isChainsaws = !!file && (format === "chainsaw" || isChainsawConfig(file));
  const chainsawFile = isChainsaws ? file : findConfig(".chainsaw");
  const hasOwnConfig = format !== "chainsaw" && ((!!file && !isChainsaws) || !!findConfig("seatrial"));
  const hasKuttlConfig = hasOwnConfig || (format !== "chainsaw" && !isChainsaws && !!findConfig("kuttl-test"));
  const readKuttl = (dirs: string[]) => readSuite((!isChainsaws && file) || undefined, { ...overrides, dirs }, warn);
  const readChainsaw = async () => (await import("./chainsaw.ts")).chainsawConfig(chainsawFile, overrides);

  const namesNoFolder = operands.length + chainsawDirs.length === 0;
  let suite = namesNoFolder && hasKuttlConfig ? await readKuttl([]) : undefined;
  let chainsaw = chainsawFile && format !== "kuttl" ? await readChainsaw() : undefined;
  const dirs = suite?.fields.testDirs ?? (namesNoFolder ? ["."] : operands);
  const hints = {
    testFile: chainsaw?.fields.testFile ?? testFile,
    isExpected: !hasKuttlConfig && (chainsawFile !== undefined || chainsawNames.length > 0),
    hasKuttlConfig,
  };
  const sorted = dirs.map(
    (dir): SortedFolder =>
      format ? { dir, isChainsaws: format === "chainsaw", kuttlCases: [] } : sortFolder(dir, hints),
  );
  const division = {
    chainsawDirs: [...sorted.filter((one) => one.isChainsaws).map(({ dir }) => dir), ...chainsawDirs],
    kuttlCases: sorted.flatMap(({ kuttlCases }) => kuttlCases),
  };
  if (division.chainsawDirs.length === 0) {
    if (chainsawNames.length > 0)
      warn(`only Chainsaw's tests use ${chainsawNames.join(" and ")}, and this run has none`);
    suite ??= await readKuttl(operands);
    return { suite, sources: [kuttlSource(suite, overrides, warn)] };
  }
  chainsaw ??= await readChainsaw();
  const second = chainsaw.source(division, warn);
  const testDirs = sorted.filter((one) => !one.isChainsaws || one.kuttlCases.length > 0).map(({ dir }) => dir);
  // A TestSuite's set-up and controllers serve Chainsaw's tests too.
  if (testDirs.length === 0 && !(hasOwnConfig || suite || crdDir || manifestDirs))
    return { chainsaw, sources: [second] };
  suite ??= await readKuttl([...dirs, ...chainsawDirs]);
  const first = kuttlSource(suite, overrides, warn);
  return { suite, chainsaw, sources: [{ ...first, division, fields: { ...first.fields, testDirs } }, second] };
}
