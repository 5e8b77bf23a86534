// Where a run's cases come from, as plain data. Loading a source gives a suite.

import type { Positions } from "../data/positions.ts";
import type { ConfigFields } from "../formats/chainsaw/schema.ts";
import type { Reader } from "../formats/common/files.ts";
import type { OneOff } from "../formats/kuttl/one-off.ts";
import type { SuiteFields } from "../formats/kuttl/schema.ts";
import type { AccessOptions } from "../kube/connection/kubeconfig.ts";
import type { ConsoleTarget, DialogueTerminal } from "../plan/dialogue.ts";
import type { Suite } from "../plan/plan.ts";
import type { Exit } from "../process/child.ts";

/** What both formats of folders take. */
export interface CaseFilter {
  /** A regular expression for the names of the cases to run. */
  test?: string;
  /** Only the cases marked unitTest. */
  unit?: boolean;
  passWithNoTests?: boolean;
}

/** How folders that hold both formats are divided between them. */
export interface Division {
  chainsawDirs: string[];
  /** The cases below those that are kuttl's. */
  kuttlCases: string[];
}

export interface KuttlSource extends CaseFilter {
  type: "kuttl";
  fields: SuiteFields;
  positions?: Positions;
  isExtended?: boolean;
  /** The resource for builtin:operator. */
  sample?: string;
  /** For console steps. */
  seed?: string;
  runLabels?: Record<string, string>;
  /** Whether the command that reruns a case must name its test folder. */
  namesFolder?: boolean;
  division?: Division;
}

export interface ChainsawSource extends CaseFilter {
  type: "chainsaw";
  division: Division;
  /** The Configuration, and what replaces parts of it. */
  file?: string;
  overrides: ConfigFields;
  exclude?: string[];
  /** `$values` is these files merged, then these assignments. */
  values?: string[];
  set?: string[];
  setString?: string[];
  selector?: string;
  shard?: { index: number; count: number };
  hasCluster: boolean;
  keepsFailures?: boolean;
  isBare?: boolean;
}

export interface DocumentOptions {
  fixtures?: string[];
  policies?: string[];
  /** Each is `key=value`. */
  params?: string[];
  watch?: string[];
  checkTimeoutMs?: number;
  preserve?: boolean;
  dryRun?: boolean;
  trace?: string[];
}

/** YAML+Rego documents. */
export interface DocumentsSource extends DocumentOptions {
  type: "documents";
  files: string[];
}

export interface OneOffSource extends OneOff {
  type: "one-off";
}

export interface DialogueOverrides {
  seed?: string;
  loops?: number;
  /** 0 means no watchdog. */
  timeoutMs?: number;
  quietMs?: number;
  characterDelayMs?: number;
}

export interface DialogueSource {
  type: "dialogue";
  file: string;
  /** The file is read once, since it may be a pipe. Missing if it cannot be read. */
  text?: string;
  overrides: DialogueOverrides;
  /** Missing if the dialogue does not load. */
  target?: ConsoleTarget;
  command: string[];
  access: AccessOptions & { namespace?: string };
  log: string;
  asciicast?: string;
  isQuiet?: boolean;
}

/** A program that is the run's one case. */
export interface CommandSource {
  type: "command";
  argv: string[];
  /** It gets the run's kubeconfig in place of the user's. */
  setsKubeconfig: boolean;
}

export type SuiteSource =
  KuttlSource | ChainsawSource | DocumentsSource | OneOffSource | DialogueSource | CommandSource;

/** What loading a source may use. */
export interface LoadContext extends Reader {
  /** The names of the run's controllers. */
  controllers?: string[];
  /** Keeps the value out of all output. */
  addSecret(value: string): void;
  /** The command that runs one case again. */
  rerun(operands: string[], ...more: string[]): string;
  findOpa(): Promise<string>;
  /** For a dialogue or a program that is the whole run. */
  terminal?: DialogueTerminal;
  onExit?(exit: Exit): void;
}

/** `whyEmpty` is for a suite that does not itself refuse to have no cases. */
export type LoadedSuite = Suite & { whyEmpty?(): string };
