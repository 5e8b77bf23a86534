// What a step waits for. A check names what it needs and judges it; it never reads the cluster itself.
import type { Source } from "../data/errors.ts";
import type { JsonMap } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import type { Command } from "./command.ts";

/** `pending` may yet come true. `failed` ends the wait at once. */
export type Verdict = "holds" | "pending" | "failed";

/** The answer to one query. */
export interface View {
  objects: readonly JsonMap[];
  /** When explaining an empty answer: other objects of that kind in that namespace. */
  nearby?: readonly JsonMap[];
}

export interface ObjectCheck {
  type: "objects";
  source?: Source;
  /** A query without a namespace looks in the case's. */
  queries: Query[];
  /** Whether a kind that the cluster does not serve counts as having no objects. Otherwise it satisfies nothing. */
  unservedIsEmpty?: boolean;
  /** Gets a view for each query, on every change, so it must be cheap. */
  judge(views: View[]): Verdict;
  /** Called once, on views that do not hold. */
  explain(views: View[]): Problem[];
}

/** Holds when the command exits with 0. */
export interface CommandCheck {
  type: "command";
  command: Command;
}

export type Check = ObjectCheck | CommandCheck;
