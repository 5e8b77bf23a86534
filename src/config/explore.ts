// The config of `seatrial explore`: that of `test` on a local cluster, and the search's own settings.

import { availableParallelism } from "node:os";
import { join } from "node:path";
import type { Positions } from "../data/positions.ts";
import { toMs } from "../formats/common/schema-parts.ts";
import { UserError } from "../util/errors.ts";
import { readSuite } from "./base.ts";
import { loadConfig } from "./load.ts";
import type { Overrides, Shard } from "./overrides.ts";
import type { RunConfig } from "./run-config.ts";

export interface ExploreOverrides {
  samples?: string[];
  maxTimeMs?: number;
  seed?: string;
  shard?: Shard;
  parallel?: number;
  failFast?: boolean;
  restart?: boolean;
}

export interface ExploreConfig extends RunConfig {
  explore: ExploreOverrides & {
    maxTimeMs: number;
    seed: string;
    parallel: number;
    /** Whether the suite's cases are workloads too. */
    usesCases: boolean;
    patienceMs?: number;
    /** Where findings are saved. */
    directory: string;
    exceptions: { finding: string; reason: string }[];
    /** The start of the command that runs a saved finding. */
    testCommand: string[];
    positions?: Positions;
  };
}

const defaultMaxTimeMs = 10 * 60_000;

/** Named folders and samples are all that is explored. With neither, it is all that the config and the project have. */
export async function loadExploreConfig(overrides: Overrides, own: ExploreOverrides = {}): Promise<ExploreConfig> {
  const { dirs = [], suite: given = {} } = overrides;
  const { fields, positions } = await readSuite(given.file, overrides, () => {});
  if (!fields.controllers?.length) {
    const message =
      "explore must start the operator itself: add it under `controllers:` in seatrial.yaml, or run seatrial init";
    throw new UserError(message, positions && { file: positions.file });
  }
  const cluster = { ...overrides.cluster, local: true, skipClusterDelete: false };
  const config = await loadConfig({
    ...overrides,
    cluster,
    needsNoCases: true,
    suite: { ...given, passWithNoTests: true },
  });
  const { samples, findingsDir, patience, exceptions = [] } = fields.explore ?? {};
  const kept = Object.entries({
    "--config": given.file,
    "--crd-dir": given.crdDir,
    "--kubernetes-version": overrides.cluster?.kubernetesVersion,
  });
  const manifests = given.manifestDirs?.flatMap((dir) => ["--manifest-dir", dir]) ?? [];
  const { reports } = config.output;
  return {
    ...config,
    schedule: { parallel: 1 },
    selection: { history: false },
    output: {
      ...config.output,
      reports: { ...reports, formats: reports.formats.filter((format) => format !== "coverage") },
    },
    explore: {
      ...own,
      samples: own.samples ?? (dirs.length > 0 ? [] : samples),
      usesCases: dirs.length > 0 || own.samples === undefined,
      maxTimeMs: own.maxTimeMs || defaultMaxTimeMs,
      seed: own.seed ?? "1",
      parallel: own.parallel ?? Math.min(2 * availableParallelism(), 8),
      patienceMs: toMs(patience),
      directory: findingsDir ?? join(reports.directory, "seatrial-findings"),
      exceptions,
      testCommand: [
        "seatrial",
        "test",
        "--local",
        ...(overrides.cluster?.containers ? ["--containers"] : []),
        ...(overrides.cluster?.loadImages?.flatMap((image) => ["--load-image", image]) ?? []),
        ...kept.flatMap(([flag, value]) => (value ? [flag, value] : [])),
        ...manifests,
      ],
      positions: own.samples ? undefined : positions,
    },
  };
}
