// Tells kuttl's folders from Chainsaw's. A format's code is loaded only if it has a share in the run.

import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { entriesOf, type Folder, findFolders } from "../formats/chainsaw/folders.ts";
import { findConfig } from "../formats/common/config-file.ts";
import { leadsToFolder } from "../formats/common/files.ts";
import type { Warn } from "../util/errors.ts";
import { readText } from "../util/text.ts";
import { chainsawFlagsIn } from "./chainsaw/flags.ts";
import { standsInForChainsaw, standsInForKuttl } from "./exit.ts";
import type { TestFlags } from "./flags.ts";
import type { Share } from "./suites.ts";

const chainsawConfig = /^[^#\n]*apiVersion\W+chainsaw\.kyverno\.io\//m;
const kuttlDocument = /^[^#\n]*apiVersion\W+(kuttl\.dev|kudo\.dev|kudo\.k8s\.io|seatrial)\//m;

/** A file that cannot be read is left for its loader to report. */
function mentions(file: string, pattern: RegExp): boolean {
  try {
    return pattern.test(readText(file));
  } catch {
    return false;
  }
}

/** The path and all that hold it, so that a question about thousands of folders is one of a set. */
function lineage(path: string): string[] {
  const whole = resolve(path);
  return whole === dirname(whole) ? [whole] : [whole, ...lineage(dirname(whole))];
}

export async function sharesOf(operands: string[], flags: TestFlags, warn: Warn): Promise<Share[]> {
  const { config, testDir = [] } = flags;
  const ownFlags = chainsawFlagsIn(flags);
  const namesChainsawConfig = !!config && (standsInForChainsaw || mentions(config, chainsawConfig));
  const configFile = namesChainsawConfig ? config : findConfig(".chainsaw");
  const hasOwnConfig = !standsInForChainsaw && ((!!config && !namesChainsawConfig) || !!findConfig("seatrial"));
  const hasKuttlConfig = hasOwnConfig || (!standsInForChainsaw && !namesChainsawConfig && !!findConfig("kuttl-test"));
  const kuttlFlags = namesChainsawConfig ? { ...flags, config: undefined } : flags;
  const kuttlSettings = async (dirs: string[]) =>
    (await import("./kuttl-share.ts")).settingsFrom(dirs, kuttlFlags, warn);
  const readConfiguration = async () =>
    (await import("./chainsaw/configuration.ts")).configurationFrom(configFile, flags);

  const isUnsaid = operands.length + testDir.length === 0;
  const fromConfig = isUnsaid && hasKuttlConfig ? await kuttlSettings([]) : undefined;
  const dirs = fromConfig?.fields.testDirs ?? (isUnsaid ? ["."] : operands);
  const configuration = configFile && !standsInForKuttl ? await readConfiguration() : undefined;
  const isExpected = !hasKuttlConfig && (configFile !== undefined || ownFlags.length > 0);
  const sorted = dirs.map((dir): Sorted => {
    if (standsInForChainsaw || standsInForKuttl) return { dir, isChainsaws: standsInForChainsaw, kuttlCases: [] };
    return sortFolder(dir, configuration?.fields.testFile ?? flags.testFile, isExpected, hasKuttlConfig);
  });
  const roots = [...sorted.filter(({ isChainsaws }) => isChainsaws).map(({ dir }) => dir), ...testDir];

  if (roots.length === 0) {
    if (ownFlags.length > 0) warn(`only Chainsaw's tests heed ${ownFlags.join(" and ")}, and this run has none`);
    const settings = fromConfig ?? (await kuttlSettings(operands));
    return [await (await import("./kuttl-share.ts")).kuttlShare(settings, flags, operands.length > 0)];
  }
  const kuttlCases = new Set(sorted.flatMap((one) => one.kuttlCases));
  const isTaken = ({ path }: Folder) => lineage(path).some((folder) => kuttlCases.has(folder));
  const { chainsawShare } = await import("./chainsaw/share.ts");
  const chainsaw = await chainsawShare({ roots, isTaken }, configuration ?? (await readConfiguration()), flags, warn);
  const testDirs = sorted.filter((one) => !one.isChainsaws || one.kuttlCases.length > 0).map(({ dir }) => dir);
  const hasSetUp = hasOwnConfig || fromConfig || flags.crdDir || flags.manifestDir;
  if (testDirs.length === 0 && !hasSetUp) return [chainsaw];
  const isOwn = (path: string) =>
    lineage(path).some((folder) => kuttlCases.has(folder)) ||
    !roots.some((root) => lineage(dirname(path)).includes(resolve(root)));
  const settings = fromConfig ?? (await kuttlSettings([...dirs, ...testDir]));
  return [
    await (await import("./kuttl-share.ts")).kuttlShare(settings, flags, operands.length > 0, { testDirs, isOwn }),
    chainsaw,
  ];
}

interface Sorted {
  dir: string;
  isChainsaws: boolean;
  /** In a folder that is Chainsaw's, the cases that are not. */
  kuttlCases: string[];
}

/** Both formats read numbered files. They are kuttl's unless all that is around them is Chainsaw's. */
function sortFolder(dir: string, testFile: string | undefined, isExpected: boolean, hasKuttlConfig: boolean): Sorted {
  const tests = findFolders([dir], testFile).filter((folder) => folder.testFile ?? folder.misnamed);
  if (tests.length === 0 && (!isExpected || !existsSync(dir))) return { dir, isChainsaws: false, kuttlCases: [] };
  const isInTest = tests.some(({ path }) => resolve(path) === resolve(dir));
  const holdingTests = new Set(tests.flatMap(({ path }) => lineage(path)));
  const numbered = (isInTest ? [] : entriesOf(dir))
    .filter((entry) => leadsToFolder(entry, dir))
    .map(({ name }) => resolve(dir, name))
    .filter((path) => !holdingTests.has(path))
    .map((path) => ({ path, names: entriesOf(path).flatMap(({ name }) => (/^\d+[-._]/.test(name) ? name : [])) }))
    .filter(({ names }) => names.length > 0);
  const isKuttls = (file: string) => /\.(rego|(console|gotmpl)\.yaml)$/.test(file) || mentions(file, kuttlDocument);
  const areKuttls =
    hasKuttlConfig || numbered.some(({ path, names }) => names.some((name) => isKuttls(join(path, name))));
  return {
    dir,
    isChainsaws: tests.length > 0 || !areKuttls,
    kuttlCases: areKuttls ? numbered.map(({ path }) => path) : [],
  };
}
