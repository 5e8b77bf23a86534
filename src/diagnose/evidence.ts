// What a cause is drawn from, and what one looks like.
import type { JsonMap } from "../data/json.ts";
import { formatPath } from "../data/json.ts";
import type { Problem } from "../data/problem.ts";
import type { ObjectName } from "../proxy/traffic.ts";
import type { Activity } from "./activity.ts";

export type KnownObject = ObjectName & { kind: string };

/** An object that a failed check is about. */
export interface Subject {
  problem: Problem;
  name: KnownObject;
  /** Missing if it does not exist. */
  object?: JsonMap;
}

export interface Evidence {
  controllers: Activity[];
  namespace: string;
  /** Whether names or log lines show that something is another case's business. */
  isForeign(...texts: (string | undefined)[]): boolean;
  /** Whether an object is this case's business. What cases share is neither. */
  isOwn(object: ObjectName): boolean;
  caseStartedAt: number;
  stepStartedAt: number;
  now: number;
  /** What the step itself wrote. */
  stepWrites: (KnownObject & { isDeletion: boolean })[];
  /** The case's applies that the server warned of. */
  warnedWrites: (KnownObject & { warnings: string[] })[];
  /** Empty while the step still waits, as are the two below. */
  problems: Problem[];
  subjects: Subject[];
  /** The namespace's workloads, pods, Services and custom resources. */
  objects: JsonMap[];
}

export interface Cause {
  /** The same for as long as it is the same trouble, whatever the counts. */
  key: string;
  /** A sentence, and then any details. */
  lines: string[];
  /** The error that it quotes, so that a log line which repeats it is left out. */
  quotes?: string;
}

export const titleOf = ({ kind, resource, name }: ObjectName & { kind?: string }): string =>
  [kind ?? resource.split("/")[0], name].filter(Boolean).join(" ");

export const times = (count: number): string => (count > 1 ? ` (${count} times)` : "");

/** Whether one path, as `formatPath` writes it, is the other or lies within it. */
export const overlap = (a: string, b: string): boolean =>
  a === b || [`${a}.`, `${a}[`].some((start) => b.startsWith(start)) || [`${b}.`, `${b}[`].some((s) => a.startsWith(s));

export const failingPaths = ({ differences = [], fields = [] }: Problem): string[] =>
  (differences.length > 0 ? differences.map(({ path }) => path) : fields).map(formatPath);
