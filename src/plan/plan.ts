// What every format compiles to, and all that the engine knows of a suite.

import type { JsonMap, JsonPath } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import type { WriteMethod } from "../data/writes.ts";
import type { Source, Warn } from "../util/errors.ts";
import type { Check } from "./checks.ts";
import type { Command } from "./command.ts";
import type { Dialogue, Standalone } from "./dialogue.ts";
import type { Fault } from "./faults.ts";
import type { ClusterRef, Runtime } from "./runtime.ts";

export interface Suite {
  /** Of `setup` and `finally`, in place of `default`. If they create it, it lasts until `cleanup`. */
  namespace?: string;
  cleanup?: CleanupRules;
  /** Runs once. The objects that it creates stay. */
  setup: Operation[];
  /** Follows all cases, also after a failure or an interrupt. */
  finally?: Operation[];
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
  /** Reports the case as skipped, for this reason. */
  skip?: string;
  /** Runs before the cases that are not, with no other beside it until its cleanup is over. */
  isSerial?: boolean;
  /** The command that runs it again. */
  rerun?: string;
  load(namespace: string, warn: Warn): Promise<Case>;
}

/** The reason for which a case without steps is skipped. A run that has only such cases fails. */
export const noSteps = "it has no steps";
export const allowEmpty = "pass --pass-with-no-tests to allow that";

export interface Case {
  /** The clusters that need the namespace before the first step. `undefined` is the run's own. */
  clusters: (ClusterRef | undefined)[];
  /** For a namespace that only the run can decide, in place of the entry's name and of `clusters`. */
  place?(runtime: Runtime): Promise<{ manifest: JsonMap; clusters: Case["clusters"] }>;
  /** It needs no namespace, so its record has no step for that. */
  skipsSetup?: boolean;
  before?: Operation[];
  steps: Step[];
  /** Follows the steps and precedes the cleanup, also after a failure or an interrupt. */
  finally?: Operation[];
  /** The limit on `before` and the steps together. */
  limitMs?: number;
  /** Besides the cluster-scoped objects that its operations name, what no other case may write while it runs. */
  locks?: Lock[];
  /** No other case may run beside it, as when one of its faults reaches past its namespace. */
  runsAlone?: boolean;
  /** What its deferred operations are known to write. They count for locks and secrets as an Apply's object does. */
  manifests?: JsonMap[];
  /** The objects that are known before it runs, for `lint`. */
  objects?: CaseObject[];
  /** The files that it was read from. */
  files?: string[];
  /** Says that it needs no more than an API server. */
  isUnitTest?: boolean;
  /** The limit on creating the namespace. */
  timeoutMs: number;
  cleanup: CleanupRules;
  showEvents: boolean;
}

/** An object, whole or partial, as a test has it in a file. */
export interface CaseObject {
  value: JsonMap;
  sourceOf(path: JsonPath): Source;
  /** With `name`, it only says which objects to delete or read. */
  use: "write" | "assert" | "forbid" | "name";
  /** It may hold the expressions of an assertion tree. */
  isTree?: boolean;
  /** The test is about what the server says to it. */
  mayBeRefused?: boolean;
  /** Its step runs only on clusters that have what it needs. */
  mayBeUnserved?: boolean;
}

/** Without a name, every object of the kind. Both are only compared, so a format may spell them as it likes. */
export interface Lock {
  kind: string;
  name?: string;
}

export interface CleanupRules {
  /** After which outcomes the case's objects and namespace are deleted. */
  when: "all" | "success" | "none";
  /** For each wait. */
  timeoutMs: number;
  /** Waits for each object to go before deleting the one created before it. */
  ordered?: boolean;
  /** An object that lingers fails the case. Otherwise only a namespace does. */
  strict?: boolean;
  /** The namespace is not deleted, or not waited for. */
  namespace?: "kept" | "unawaited";
}

export type Propagation = "Orphan" | "Background" | "Foreground";

/** What a step needs of its cluster and run. */
export interface Requirements {
  source: Source;
  /** What is skipped if they are not met. */
  skip: "step" | "case";
  /** A reason that was known before the run. */
  unmet?: string;
  minNodes?: number;
  realNodes?: boolean;
  /** Each is a group, `group/version` or `group/version/Kind`. */
  apis?: string[];
  kubernetesVersion?: { text: string; accepts(version: string): boolean };
}

export interface Step {
  name: string;
  /** The number that reports give. */
  assertions: number;
  /** In place of the run's cluster. */
  cluster?: ClusterRef;
  requires?: Requirements;
  /** The monitors whose findings it causes on purpose. */
  expects?: string[];
  /** What its checks for absence will ask. It is read first, to learn which of them hold before the step writes. */
  absent?: Query[];
  /** Armed before `try`. If that has no `await-faults`, one follows it. */
  faults?: Fault[];
  try: Operation[];
  /** Follows `try` if that failed. */
  catch?: Operation[];
  /** Runs `catch` also if the case failed before this step, and went on. */
  catchesEarlier?: boolean;
  /** Follows in any event, even an interrupt. */
  finally?: Operation[];
  /** If the step was started, joins the front of the case's `finally`. */
  afterCase?: Operation[];
  /** If the step was started, part of the case's cleanup: after its own objects have gone, before older ones go. */
  cleanup?: Operation[];
  /** A pause in the cleanup before its objects go, if it created any. */
  cleanupDelayMs?: number;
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
  /** In place of its step's. */
  cluster?: ClusterRef;
}

/** Makes sure that the case's namespace exists in the step's cluster. */
export interface EnsureNamespace extends Common {
  type: "namespace";
  /** What to create, which may have another name than the case's. */
  manifest?: JsonMap;
}

/** What came of a write or a deletion: the server's object, or its refusal. */
export interface Reply {
  object?: JsonMap;
  created?: boolean;
  error?: { message: string; status?: JsonMap };
}

/** Replaces "it must succeed". It hears only of the server's own answers: not reaching it is always a failure. */
export type Judge = (reply: Reply, runtime: Runtime) => Promise<Problem[]>;

export interface Apply extends Common {
  type: "apply";
  object: JsonMap;
  /** Where the parts of the object are written. */
  sourceOf?(path: JsonPath): Source;
  /** `merge` by default. */
  method?: WriteMethod;
  subresource?: string;
  dryRun?: boolean;
  /** Has the server refuse unknown fields. */
  strictFields?: boolean;
  judge?: Judge;
  /** Tries again until the timeout after any refusal, and after any problem that the judge finds. */
  retriesUntilTimeout?: boolean;
  /** How the object is deleted in the end, if this creates it. */
  cleanup?: "never" | { timeoutMs: number; propagation: Propagation };
  /** The server must refuse it, and if a pattern is given, in these words. */
  rejection?: { pattern?: { text: string; matches(message: string): boolean } };
}

export interface DeleteTarget {
  query: Query;
  source: Source;
  wait?: boolean;
  propagation?: Propagation;
  gracePeriodSeconds?: number;
  /** Called for each object. One that was not there gets a 404 as its error. */
  judge?: Judge;
}

/** Deletes all that the targets name, then waits until it is gone, except where `wait` is false. */
export interface Delete extends Common {
  type: "delete";
  targets: DeleteTarget[];
}

export interface RunCommand extends Common {
  type: "command";
  command: Command;
  /** Started and not waited for. It is ended with its case, or with the run if it is part of the set-up. */
  background?: boolean;
  /** Forgives a bad exit status and a timeout, but not a program that could not start. */
  anyExit?: boolean;
}

export interface RunDialogue extends Common {
  type: "dialogue";
  source: Source;
  /** It has a target. */
  dialogue: Dialogue;
  standalone?: Standalone;
  /** Where local commands and programs run. */
  directory: string;
}

/** A program that has the terminal to itself. */
export interface RunForeground extends Common {
  type: "foreground";
  argv: string[];
  /** It gets the run's kubeconfig in place of the user's. */
  setsKubeconfig: boolean;
  onExit?(exit: { code: number | null; signal: NodeJS.Signals | null }): void;
}

/** Waits until all checks hold together. Object checks are read before or after the commands as they are listed. */
export interface Wait extends Common {
  type: "wait";
  checks: Check[];
  /** Once they hold, they must go on holding this long. */
  holdMs?: number;
  /** Gathers evidence if the wait fails. */
  collectors: Operation[];
}

/** For values that only the run knows. The operations that it builds take its place in its list. */
export interface Deferred extends Common {
  type: "deferred";
  build(runtime: Runtime): Promise<Operation[]>;
}

/** Operations that fail as one: their own `onFailure` rules only among them. */
export interface Group extends Common {
  type: "group";
  operations: Operation[];
  /** With it, the record has the group's times and verdict, for reports that list operations. */
  name?: string;
}

/** Runs no more of the case's steps. With a reason, a case that has not failed counts as skipped. */
export interface EndCase extends Common {
  type: "end-case";
  skip?: string;
}

/** Ends the step's holds, and waits until each fault has fired and the controller is back. Fails if one never fires. */
export interface AwaitFaults extends Common {
  type: "await-faults";
}

export type Operation =
  | AwaitFaults
  | EnsureNamespace
  | Apply
  | Delete
  | RunCommand
  | RunForeground
  | Wait
  | RunDialogue
  | Deferred
  | Group
  | EndCase;
