// What a step waits for. A check names what it needs and judges it; it never reads the cluster itself.

import type { JsonMap, JsonPath } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import type { Source } from "../util/errors.ts";
import type { Command } from "./command.ts";
import type { Runtime } from "./runtime.ts";

/**
 * `pending` may yet come true. `stale` is the same, but only because a status is out of date, which says nothing
 * against the check. `failed` ends the wait at once.
 */
export type Verdict = "holds" | "stale" | "pending" | "failed";

/** A field that a check judges. */
export interface FieldRead extends Pick<Query, "apiVersion" | "kind"> {
  /** It may leave out the indexes of lists. */
  path: JsonPath;
  /** The text of an expression that goes on from there, to the fields that it names. */
  expression?: string;
}

interface CheckTraits {
  /** For coverage. */
  reads?(): FieldRead[];
  /** It holds while nothing has happened, so it must still hold once the latest write has had time to take effect. */
  isAbsence?: boolean;
  /** The part of the check that is about a status. It shows whether the check depends on a container's result. */
  statusText?: string;
}

/** The answer to one query. */
export interface View {
  objects: readonly JsonMap[];
  /** Whether the kind has a status subresource. */
  hasStatus?: boolean;
  /** When explaining an empty answer: other objects of that kind in that namespace. */
  nearby?: readonly JsonMap[];
}

export interface ObjectCheck extends CheckTraits {
  type: "objects";
  source?: Source;
  /** A query without a namespace looks in the case's. */
  queries: Query[];
  /** Whether a kind that the cluster does not serve counts as having no objects. Otherwise it satisfies nothing. */
  unservedIsEmpty?: boolean;
  /** The partial object that nothing may match. The kind's schema must allow for a match. */
  forbids?: { value: JsonMap; sourceOf(path: JsonPath): Source; isTree?: boolean };
  /** Gets a view for each query, on every change, so it must be cheap. */
  judge(views: View[]): Verdict;
  /** Called once, on views that do not hold. */
  explain(views: View[]): Problem[];
}

/** Holds when the command succeeds. */
export interface CommandCheck {
  type: "command";
  command: Command;
}

/** A check that needs I/O. Probes and commands run in turn, up to the first that has problems. */
export interface AsyncCheck extends CheckTraits {
  type: "async";
  source: Source;
  /** It gets a view for each, and runs again when one changes. */
  queries?: Query[];
  /** As in an ObjectCheck. */
  unservedIsEmpty?: boolean;
  /** It depends on more than its queries, such as the time, so it also runs again on a backoff, but never after a pass. */
  isVolatile: boolean;
  /** Objects that were read before it held do not count, so all are read again. */
  isBarrier?: boolean;
  /**
   * `isFinal` ends the wait at once. So does `isSkipped`, whatever the other checks say, for a case that is being
   * skipped. `isStale` is as the verdict `stale`. `retryMs` cuts the backoff short. A rejection counts as a problem that
   * may pass.
   */
  run(
    runtime: Runtime,
    views: View[],
  ): Promise<{ problems: Problem[]; isFinal?: boolean; isSkipped?: boolean; isStale?: boolean; retryMs?: number }>;
}

export type Check = ObjectCheck | CommandCheck | AsyncCheck;

/** Holds once an object of the query passes the test. */
export function someObject(
  query: Query,
  test: (object: JsonMap) => boolean,
  problem: Problem,
  source?: Source,
): ObjectCheck {
  const judge = ([view]: View[]) => (view?.objects.some(test) ? "holds" : "pending");
  return { type: "objects", source, queries: [query], judge, explain: () => [problem] };
}
