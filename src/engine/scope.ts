// What an operation may use: the run's shared parts, and the case or suite that it belongs to.

import type { JsonMap } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import type { Activity } from "../diagnose/activity.ts";
import type { Client } from "../kube/client.ts";
import type { FaultTarget } from "../plan/injection.ts";
import type { CleanupRules } from "../plan/plan.ts";
import type { ClusterRef } from "../plan/runtime.ts";
import type { Child } from "../process/child.ts";
import type { Emit, LogKind } from "../record/events.ts";
import type { Secrets } from "../record/secrets.ts";
import { now } from "../util/clock.ts";
import type { Source } from "../util/errors.ts";
import type { Semaphore } from "../util/semaphore.ts";
import { sharedController } from "../util/time.ts";
import type { CaseNamespaces } from "./case-namespaces.ts";
import type { Created } from "./cleanup/created.ts";
import type { Cluster, Clusters } from "./clusters.ts";
import type { Moments } from "./faults/moments.ts";
import type { StepFaults } from "./faults/step-faults.ts";
import type { Journal } from "./journal/write.ts";
import type { NamespaceUses } from "./namespace-uses.ts";
import type { OperationObserver } from "./observer.ts";
import type { Operators } from "./operators.ts";
import type { ServiceAccounts } from "./service-accounts.ts";

export interface RunOptions {
  stepDelayMs: number;
  /** Keeps a case's slot until its namespace is gone. */
  waitForTeardown: boolean;
  /** Logs Kubernetes Events for cases that pass, too. */
  verbose: boolean;
  /** PATH for commands. */
  path: string;
  /** Where operations leave files. */
  artifactsDir: string;
  operators?: Operators;
  observer?: OperationObserver;
  /** What each of the operators has done. */
  activities?: readonly Activity[];
  faultTargets?: readonly FaultTarget[];
  /** Whether a test has said how this pod is to end on a simulated node. */
  isInjected?(client: Client, pod: JsonMap, signal: AbortSignal): Promise<boolean>;
  /** Called when a case has failed, before anything is undone. Says whether to keep what it created. */
  pause?(id: number, namespace: string): Promise<boolean>;
}

export interface Run {
  /** Marks the namespaces that this run creates. */
  id: string;
  options: RunOptions;
  clusters: Clusters;
  emit: Emit;
  secrets: Secrets;
  journal: Journal;
  namespaceUses: NamespaceUses;
  caseNamespaces: CaseNamespaces;
  serviceAccounts: ServiceAccounts;
  deletionWaits: Semaphore;
  parallel: number;
  /** For each namespace that the run has marked as in use, what removes the mark. */
  marks: Map<string, () => Promise<void>>;
}

export interface Scope {
  run: Run;
  /** Missing in the suite's set-up. */
  case?: number;
  namespace: string;
  /** Whether the user chose the namespace, so that other cases may use it too. */
  namespaceIsShared: boolean;
  cluster?: ClusterRef;
  /** How it will be cleaned up, if at all. */
  cleanup?: CleanupRules;
  /** Oldest first. */
  created: Created[];
  /** Every object that was applied, new or not. */
  written: Map<string, { cluster: Cluster; query: Query; manifest: JsonMap }>;
  writes: {
    /** When, by `performance.now()`, the latest operation that may have written ended. */
    latestAt: number;
    /** When, by `now()`, the latest of them ran that was not a wait for faults. */
    latestOwn?: { from: number; to: number };
    /** What applies and deletes have changed, and when by `now()`. */
    objects: {
      query: Query;
      isDeletion: boolean;
      at: number;
      cluster?: ClusterRef;
      /** The resourceVersion that an apply left, and what the server warned of. */
      version?: string;
      warnings?: string[];
    }[];
  };
  beginning?: Beginning;
  /** Those of the running step. */
  faults?: StepFaults;
  /** Kept for a case that has a rewind. */
  moments?: Moments;
  /** Whether no other case is running. */
  isAlone?(): boolean;
  /** Run after the last step, and may fail it. */
  audits: ((scope: Scope) => Promise<void>)[];
  background: Child[];
  /** Run after the cleanup. */
  releases: (() => Promise<void>)[];
  /** For commands, besides what their format gives them. */
  env: Record<string, string>;
  caseStartedAt: number;
  stepStartedAt: number;
  signal: AbortSignal;
}

export function newScope(run: Run, namespace: string, signal: AbortSignal): Scope {
  const startedAt = now();
  return {
    run,
    namespace,
    namespaceIsShared: true,
    created: [],
    written: new Map(),
    writes: { latestAt: -Infinity, objects: [] },
    audits: [],
    background: [],
    releases: [],
    env: {},
    caseStartedAt: startedAt,
    stepStartedAt: startedAt,
    signal,
  };
}

/** For what must run even after an interrupt. Its own timeouts still bound it, and a second interrupt ends it. */
export function uninterruptible(scope: Scope): Scope {
  return { ...scope, signal: sharedController().signal };
}

export function clusterOf(scope: Scope): Cluster {
  return scope.run.clusters.get(scope.cluster);
}

export function log(scope: Scope, text: string, kind: LogKind = "action"): void {
  if (text !== "") scope.run.emit({ type: "log", case: scope.case, kind, text });
}

export function warn(scope: Scope, message: string, source?: Source, options?: { folded?: boolean }): void {
  scope.run.emit({ type: "warning", case: scope.case, message, source, ...options });
}

/** What a step's checks for absence would have seen as it began. What is missing here counts as absent then. */
export type Beginning = ReadonlyMap<string, readonly JsonMap[]>;

export function awaitServiceAccount(scope: Scope): Promise<void> {
  return scope.run.serviceAccounts.ready(scope, clusterOf(scope), (message) => warn(scope, message));
}
