// A run's config on its way to a pod.

import { isAbsolute, relative } from "node:path";
import { rbacPathOf } from "../config/controller-schema.ts";
import type { Overrides } from "../config/overrides.ts";
import type { RunConfig } from "../config/run-config.ts";
import type { Json } from "../data/json.ts";
import { parseJson, stringifyJson } from "../data/json.ts";
import type { Positions } from "../data/positions.ts";
import type { Division, SuiteSource } from "../suites/source.ts";
import { UserError } from "../util/errors.ts";

/** Raised when a config gains something that an older pod would ignore. Pods read every format up to their own. */
const configFormat = 1;

/** Returns the config with each path of a suite's file or folder replaced. */
function mapPaths(config: RunConfig, replace: (path: string) => string): RunConfig {
  const one = (path: string | undefined) => path && replace(path);
  const all = (paths: string[] | undefined) => paths?.map((path) => path && replace(path));
  const located = <Part extends { positions?: Positions }>(part: Part): Part => ({
    ...part,
    positions: part.positions && { ...part.positions, file: replace(part.positions.file) },
  });
  const divided = (division: Division) => ({ ...division, chainsawDirs: division.chainsawDirs.map(replace) });
  const sources = config.sources.map((source): SuiteSource => {
    if (source.type === "chainsaw")
      return { ...source, division: divided(source.division), file: one(source.file), values: all(source.values) };
    if (source.type !== "kuttl") return source;
    const { testDirs, crdDir, manifestDirs, manifestsDir } = source.fields;
    const paths = {
      testDirs: all(testDirs),
      crdDir: one(crdDir),
      manifestDirs: all(manifestDirs),
      manifestsDir: one(manifestsDir),
    };
    const division = source.division && divided(source.division);
    return { ...located(source), division, sample: one(source.sample), fields: { ...source.fields, ...paths } };
  });
  const { controllers, monitors } = config;
  // The default is settled here, so that a pod which lacks the folder cannot fall back to its own rights.
  const entries = controllers?.controllers?.map((entry) => ({ ...entry, rbac: one(rbacPathOf(entry)) ?? "admin" }));
  return {
    ...config,
    sources,
    controllers: controllers && { ...located(controllers), controllers: entries },
    monitors: monitors && located(monitors),
  };
}

/** Leaves out this machine's cluster, history and output. */
export function writePodConfig(config: RunConfig): string {
  const { cluster, selection, output } = config;
  const forPod: RunConfig = {
    // The suite lies elsewhere in the pod, but the same way from the working directory.
    ...mapPaths(config, (path) => (isAbsolute(path) ? relative(".", path) || "." : path)),
    cluster: { type: "existing", access: {}, writeKubeconfig: cluster.writeKubeconfig },
    selection: { history: false, passWithNoTests: selection.passWithNoTests },
    output: { verbose: output.verbose, reports: { ...output.reports, files: undefined, directory: "." } },
  };
  return stringifyJson({ format: configFormat, ...forPod } as unknown as Json);
}

export function readPodConfig(text: string): RunConfig {
  const { format, ...config } = parseJson(text) as unknown as RunConfig & { format: number };
  if (format <= configFormat) return config;
  throw new UserError("this manifest was printed by a later seatrial than the image holds; build the image again");
}

/** Adds what only the pod knows: its shard, and where it may write. */
export function inThisPod(config: RunConfig, { output = {}, selection }: Overrides): RunConfig {
  const reports = { ...config.output.reports, directory: output.artifactsDir ?? "." };
  return {
    ...config,
    selection: { ...config.selection, shard: selection?.shard },
    output: { ...config.output, record: output.record, reports },
  };
}

export function pathsIn(config: RunConfig): string[] {
  const paths: string[] = [];
  mapPaths(config, (path) => {
    paths.push(path);
    return path;
  });
  return paths;
}
