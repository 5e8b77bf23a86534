// All that a run is to do, as plain data: it can be written as JSON and run elsewhere.

import type { Positions } from "../data/positions.ts";
import type { ReportOptions } from "../report/files.ts";
import type { SuiteSource } from "../suites/source.ts";
import type { Source } from "../util/errors.ts";
import type { MonitorFields } from "./monitor-schema.ts";
import type { AccessOverrides, KubeOverrides, MonitorOverrides, Rerun, Schedule, Selection } from "./overrides.ts";
import type { TestSuiteFields } from "./schema.ts";

export interface RunConfig {
  name: string;
  sources: SuiteSource[];
  cluster: ClusterConfig;
  controllers?: ControllersConfig;
  /** Missing for a command that has no monitors. */
  monitors?: MonitorConfig;
  schedule: Schedule & { parallel: number; coversEachCase?: boolean };
  selection: Selection & { passWithNoTests?: boolean };
  output: OutputConfig;
  /** Never installs a missing binary, or pulls an image from another machine. */
  offline?: boolean;
  rerun: Rerun;
  /** What reading the config files gave, to be reported when the run starts. */
  warnings: { message: string; source?: Source; folded?: boolean }[];
}

export type ClusterConfig = {
  access: AccessOverrides;
  kube?: KubeOverrides;
  /** Where a copy of the commands' kubeconfig is kept while the run lasts. */
  writeKubeconfig?: string;
} & ({ type: "existing" } | { type: "none"; description: string } | StartedCluster);

export interface StartedCluster {
  type: "local" | "control-plane" | "kind";
  keep?: boolean;
  /** A new one, even where one is kept. */
  isFresh?: boolean;
  /** The local cluster's node is real. */
  containers?: boolean;
  /** For that node. */
  images?: string[];
  /** That node gets no way out. */
  isClosed?: boolean;
  nodes?: number;
  serviceCIDR?: string;
  kubernetesVersion?: string;
  apiServerFlags?: string[];
  attachOutput?: boolean;
  kind: { name: string; config?: string; containers: string[]; nodeCache: boolean; verbosity: number };
}

export interface ControllersConfig
  extends Pick<TestSuiteFields, "controllers" | "startKUDO" | "exec" | "isolateControllers"> {
  /** Unless `isolateControllers` is set, isolates them on simulated nodes, and warns where the system cannot. */
  isolated?: boolean;
  positions?: Positions;
}

export interface MonitorConfig {
  fields?: MonitorFields;
  positions?: Positions;
  overrides?: MonitorOverrides;
  /** Watched where the whole cluster cannot be. */
  homeNamespace?: string;
  /** That is the namespace of the kubeconfig's context. */
  usesContextNamespace?: boolean;
}

export interface OutputConfig {
  /** Default: a new folder in the state directory. */
  record?: string;
  reports: ReportOptions;
  verbose?: boolean;
  quiet?: boolean;
  noColor?: boolean;
}
