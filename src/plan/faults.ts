// What a step has the proxy do to a controller. Each is something that a real cluster can do.

import { type Source, UserError } from "../util/errors.ts";
import { didYouMean } from "../util/spelling.ts";

/**
 * Chooses one of a controller's writes, among those that change something. It looks at the case's namespace, and also
 * at everything else if no other case is running.
 */
export interface WriteMatcher {
  verb?: "create" | "update" | "patch" | "delete" | "deletecollection";
  kind?: string;
  /** `*` stands for any text, and `$NAMESPACE` for the case's namespace. */
  name?: string;
  /** "" is the object itself. Without it, any. */
  subresource?: string;
  /** The write must change each of these fields, or something inside it. They are spelt as in a request's `changes`. */
  changes?: string[];
  /** Which of the matching writes of this step, from 1. */
  occurrence?: number;
}

export type Fault = { controller?: string; source?: Source } & (
  | {
      /** `crash` and `lose-reply` let the write take effect. `fail` answers with a 500 in its place. */
      do: "crash" | "fail" | "lose-reply";
      at: WriteMatcher;
    }
  /** Holds the watches of these kinds during the step's writes and for `forMs` more, and then lets them catch up. */
  | { do: "lag"; kinds: string[]; forMs: number }
  /** Holds the watches of these kinds during the step's writes, and then makes the controller list again. */
  | { do: "hide"; kinds: string[] }
  | {
      /** After the step's writes, restarts the controller onto an old view. It catches up after `forMs`. */
      do: "rewind";
      /** Without them, all kinds. */
      kinds?: string[];
      /** An index into the case's steps: the moment that it began, or the moment of its own last apply or delete. */
      to: { step: number; moment: "before" | "after" };
      forMs: number;
    }
  /** Delays each write in the case's namespace. It need not fire, and only `explore` uses it. */
  | { do: "slow"; delayMs: number }
);

export function kindsOf(fault: Fault): string[] {
  if ("at" in fault) return fault.at.kind === undefined ? [] : [fault.at.kind];
  return ("kinds" in fault && fault.kinds) || [];
}

export const needsControllers = (what: string): string =>
  `${what} needs an operator that seatrial runs; add it to "controllers" in the config`;

/** The one of a run's controllers that a fault is for. */
export function controllerOf({ controller, source }: Fault, names: string[]): string {
  const [only, second] = names;
  if (only === undefined) throw new UserError(needsControllers("a fault"), source);
  if (controller === undefined && second !== undefined)
    throw new UserError(`this fault needs "controller": one of ${names.join(", ")}`, source);
  if (controller === undefined || names.includes(controller)) return controller ?? only;
  const hint = didYouMean(controller, names) || `; it has ${names.join(", ")}`;
  throw new UserError(`the suite has no controller "${controller}"${hint}`, source);
}
