// What a plan's own code may ask of the run. A format reaches the cluster only through this, and only to read.

import type { JsonMap } from "../data/json.ts";
import type { Kind, Query, Resource } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import type { Source, Warn } from "../util/errors.ts";

export type LogSource =
  | { controller: string }
  | { pod?: string; labels?: Record<string, string>; namespace?: string; container?: string; previous?: boolean };

/** What the proxy has seen of the run's controllers. */
export interface ControllerView {
  /** Why they have not been at rest for this long in the case's namespace. `msLeft` is given if time alone may mend it. */
  unrest(quietMs: number): { isFinal: boolean; problem: Problem; msLeft?: number } | undefined;
  /** How long they have had to answer the case's latest write. Time lost to a slow cluster or to other cases does not count. */
  msToAnswer(): number;
  /** Who deleted the object in this step, if that is known. */
  deleterOf(query: Query): string | undefined;
}

/** What cannot be answered rejects with the reason. */
export interface Runtime {
  namespace: string;
  signal: AbortSignal;
  /** The same, for another cluster. `undefined` is the run's own. */
  on(cluster: ClusterRef | undefined): Runtime;
  /** The API server's URL. */
  server(): string;
  read(query: Query): Promise<JsonMap[]>;
  /** Nothing if the kind is not served. */
  served(kind: Kind): Promise<Resource | undefined>;
  /** In every version, each group's preferred one first. Groups that do not answer are left out. */
  allServed(): Promise<Resource[]>;
  /** The API versions that `allServed` left out. */
  brokenApis(): readonly string[];
  /** Each in a version that is not deprecated, if it has one. For reads whose version no test chose. */
  undeprecated(resources: Resource[]): Promise<Resource[]>;
  /** The JSON at a path of the API server, such as `/version`. */
  get(path: string): Promise<JsonMap>;
  logs(from: LogSource): Promise<{ name: string; text: string }>;
  /** Nothing if the run has no controllers. */
  controllers(): ControllerView | undefined;
  log(text: string): void;
  warn: Warn;
  /** Runs when the case is over, however it ended. */
  atEnd(release: () => Promise<void>): void;
}

export interface ClusterRef {
  /** Default: the run's own. */
  kubeconfig?: string;
  context?: string;
  source: Source;
}
