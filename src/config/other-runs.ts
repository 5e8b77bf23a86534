// The configs of the runs that have no test folders.

import type { DocumentOptions, SuiteSource } from "../suites/source.ts";
import { baseConfig, buildConfig, readSuite } from "./base.ts";
import type { Overrides } from "./overrides.ts";
import type { RunConfig } from "./run-config.ts";

/** For a run that only follows others, or that has one source and no monitors. */
export function plainConfig(overrides: Overrides, ...sources: SuiteSource[]): Promise<RunConfig> {
  return buildConfig(async (warn) => ({
    ...baseConfig({ ...overrides, run: { parallel: 1, ...overrides.run } }, warn),
    sources,
  }));
}

export async function documentsConfig(
  files: string[],
  options: DocumentOptions,
  overrides: Overrides,
): Promise<RunConfig> {
  return {
    ...(await plainConfig(overrides, { type: "documents", files, ...options })),
    monitors: { overrides: overrides.monitors, homeNamespace: "default" },
    selection: { history: overrides.selection?.history, order: "given" },
  };
}

/** Of the config file it takes only the monitors. */
export function monitorConfig(argv: string[], overrides: Overrides): Promise<RunConfig> {
  return buildConfig(async (warn) => {
    const { fields, positions } = await readSuite(overrides.suite?.file, {}, warn);
    const base = baseConfig({ ...overrides, run: { parallel: 1 } }, warn);
    const setsKubeconfig = base.cluster.type !== "existing" || Object.values(base.cluster.access).some(Boolean);
    // Nothing marks what the command creates, so all of the cluster counts as its own unless namespaces are given.
    const exclusive = (overrides.monitors?.namespaces ?? fields.monitors?.namespaces) === undefined;
    const monitors = { mode: "enforce", exclusive, ...fields.monitors } as const;
    return {
      ...base,
      sources: [{ type: "command", argv, setsKubeconfig }],
      monitors: { fields: monitors, positions, overrides: overrides.monitors, usesContextNamespace: true },
    };
  });
}
