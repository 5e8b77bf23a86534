// What a command line says about a run. Each part beats the config files.

import type { JsonMap } from "../data/json.ts";
import type { ConfigFields } from "../formats/chainsaw/schema.ts";
import type { ChangeFlags } from "../history/change.ts";
import type { Budget } from "../select/budget.ts";
import type { CaseFilter } from "../suites/source.ts";

export interface SuiteOverrides extends CaseFilter {
  /** The config file. */
  file?: string;
  exclude?: string[];
  sample?: string;
  crdDir?: string;
  manifestDirs?: string[];
  namespace?: string;
  timeout?: number;
  runLabels?: Record<string, string>;
  envLabels?: Record<string, string>;
  templateVars?: JsonMap;
  seed?: string;
  strict?: boolean;
}

export interface AccessOverrides {
  kubeconfig?: string;
  context?: string;
  as?: string;
}

/** Chainsaw's replacements for parts of the kubeconfig. */
export type KubeOverrides = { [Name in KubeText]?: string } & {
  asGroups?: string[];
  disableCompression?: boolean;
  insecureSkipTlsVerify?: boolean;
};

type KubeText =
  | ("as" | "asUid" | "certificateAuthority" | "clientCertificate" | "clientKey" | "cluster" | "context")
  | ("namespace" | "password" | "proxyUrl" | "requestTimeout" | "server" | "tlsServerName" | "token")
  | ("user" | "username");

export interface ClusterOverrides {
  local?: boolean;
  containers?: boolean;
  loadImages?: string[];
  nodes?: number;
  kubernetesVersion?: string;
  startControlPlane?: boolean;
  attachControlPlaneOutput?: boolean;
  controlPlaneConfig?: string;
  startKIND?: boolean;
  kindConfig?: string;
  kindContext?: string;
  kindVerbosity?: number;
  skipClusterDelete?: boolean;
  offline?: boolean;
}

export interface Schedule {
  parallel?: number;
  stepDelayMs?: number;
  maxTimeMs?: number;
  retries?: number;
  repeat?: number;
  failFast?: boolean;
  pauseOnFailure?: boolean;
  waitForTeardown?: boolean;
}

export interface RunOverrides extends Schedule {
  delete?: "all" | "success" | "none";
  skipDelete?: boolean;
  startKUDO?: boolean;
  writeKubeconfig?: string;
  suppress?: string[];
  coverage?: "run" | "per-case";
}

export interface MonitorOverrides {
  mode?: "report" | "enforce" | "off";
  stability?: "stable" | "disruptive";
  only?: string[];
  disable?: string[];
  namespaces?: string[];
}

export interface Shard {
  /** From 1. */
  index: number;
  of: number;
}

/** Which of the cases run, and in what order. */
export interface Selection extends ChangeFlags {
  /** `false` turns the history off. */
  history?: string | false;
  select?: Budget;
  order?: "longest" | "risk" | "given";
  affected?: boolean;
  excludeFlaky?: boolean;
  explain?: boolean;
  lastFailed?: boolean;
  watch?: boolean;
  shard?: Shard;
}

export interface ReportOverrides {
  formats?: string;
  name?: string;
  granularity?: "step" | "test";
  artifactsDir?: string;
  verbose?: boolean;
  quiet?: boolean;
}

export interface OutputOverrides extends ReportOverrides {
  record?: string;
  noColor?: boolean;
}

type Timeouts = { [Name in "apply" | "assert" | "cleanup" | "delete" | "error" | "exec" as `${Name}Timeout`]?: number };

type ChainsawFields = Pick<
  ConfigFields,
  | ("testFile" | "fullName" | "includeTestRegex" | "excludeTestRegex" | "repeatCount" | "template" | "compiler")
  | ("deletionPropagationPolicy" | "fastNamespaceDeletion" | "reportFormat" | "reportPath")
>;

export interface ChainsawOverrides extends Timeouts, ChainsawFields {
  testDirs?: string[];
  selectors?: string[];
  shardIndex?: number;
  shardCount?: number;
  values?: string[];
  set?: string[];
  setString?: string[];
  clusters?: string[];
  noCluster?: boolean;
  delayBeforeCleanup?: number;
  forceTerminationGracePeriod?: number;
  remarshal?: boolean;
}

export interface Overrides {
  /** Test folders. */
  dirs?: string[];
  /** Reads every folder as this format, for a program that stands in for that tool. */
  format?: "kuttl" | "chainsaw";
  /** The command has work to do with no test folder. */
  needsNoCases?: boolean;
  suite?: SuiteOverrides;
  access?: AccessOverrides;
  kube?: KubeOverrides;
  cluster?: ClusterOverrides;
  run?: RunOverrides;
  monitors?: MonitorOverrides;
  selection?: Selection;
  output?: OutputOverrides;
  chainsaw?: ChainsawOverrides;
  /** How the user spelt the Chainsaw overrides, for a warning. */
  chainsawNames?: string[];
  rerun?: Rerun;
}

/** The command that reruns a case has the case's operands between these two. */
export interface Rerun {
  command: string[];
  options: string[];
}
