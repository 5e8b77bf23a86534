// What every format compiles to, and all that the engine knows of a suite.
import type { Source, Warn } from "../data/errors.ts";
import type { JsonMap } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import type { Check } from "./checks.ts";
import type { Command } from "./command.ts";

export interface Suite {
  name: string;
  parallel: number;
  /** Runs once, in the namespace `default`. What it creates stays. */
  setup: Operation[];
  /** Called after the set-up, which may write cases. */
  findCases(): Promise<CaseEntry[]>;
}

/** A case that has been found but not read. */
export interface CaseEntry {
  name: string;
  /** The test folder that holds it, as the user named it. */
  group: string;
  directory: string;
  /** Without a name, each run of the case gets a new namespace that starts with the prefix. */
  namespace: { name?: string; prefix: string };
  load(namespace: string, warn: Warn): Promise<Case>;
}

export interface Case {
  /** The clusters that need the namespace before the first step. `undefined` is the run's own. */
  clusters: (ClusterRef | undefined)[];
  steps: Step[];
  /** The limit on creating the namespace, and on each part of the cleanup. */
  timeoutMs: number;
  /** Whether what the case created is deleted afterwards. */
  cleanUp: boolean;
  showEvents: boolean;
}

export interface ClusterRef {
  kubeconfig: string;
  context?: string;
  source: Source;
}

export interface Step {
  name: string;
  /** The number that reports give. */
  assertions: number;
  /** In place of the run's cluster. */
  cluster?: ClusterRef;
  try: Operation[];
  /** Follows `try` if that failed. */
  catch?: Operation[];
  /** Follows in any event. */
  finally?: Operation[];
}

/**
 * What a failed operation does to the rest:
 * - `stop` ends its list of operations, and then the case;
 * - `finish-step` lets its list go on, and then ends the case;
 * - `continue` fails the case, but all of it still runs;
 * - `ignore` is only logged.
 */
export type OnFailure = "stop" | "finish-step" | "continue" | "ignore";

interface Common {
  source?: Source;
  /** May be Infinity. */
  timeoutMs: number;
  onFailure: OnFailure;
  /** Skipped once an operation before it in its list has failed. */
  onlyIfPassing?: boolean;
}

/** Makes sure that the case's namespace exists in the step's cluster. */
export interface EnsureNamespace extends Common {
  type: "namespace";
}

/** Creates the object, or merges it into the one that exists. */
export interface Apply extends Common {
  type: "apply";
  object: JsonMap;
}

/** Deletes all that the targets name, then waits until it is gone. */
export interface Delete extends Common {
  type: "delete";
  targets: { query: Query; source: Source }[];
}

export interface RunCommand extends Common {
  type: "command";
  command: Command;
  /** Started and not waited for. It is ended with its case, or with the run if it is part of the set-up. */
  background?: boolean;
  /** Forgives a bad exit status and a timeout, but not a program that could not start. */
  anyExit?: boolean;
}

/** Waits until all checks hold together. Object checks are read before or after the commands as they are listed. */
export interface Wait extends Common {
  type: "wait";
  checks: Check[];
  /** Gathers evidence if the wait fails. */
  collectors: Operation[];
}

export type Operation = EnsureNamespace | Apply | Delete | RunCommand | Wait;
