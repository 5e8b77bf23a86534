// Why something failed, as data: checks and the engine write it, the record stores it, reports draw it.
import { isOutOfRoom, messageOf, reasonOf, type Source, UserError } from "../util/errors.ts";
import type { JsonPath } from "./json.ts";
import type { Query } from "./objects.ts";

/** One field. Its values are ready to print: shortened, and hidden if secret. */
export interface Difference {
  path: JsonPath;
  /** Where the problem's file says what it expects. */
  line?: number;
  expected: string;
  actual: string;
  hint?: string;
}

export interface FieldHistory {
  path: JsonPath;
  /** Oldest first. `afterMs` counts from the start of the step, and `manager` is the field manager that wrote it. */
  values: { afterMs: number; value: string; manager?: string }[];
}

/** What the cluster shows about a failed step, beyond the checks themselves. */
export interface Explanation {
  /** The likeliest causes, a line each. Indented lines are details. */
  cause?: string;
  /** A terminal shows the last `shown` lines of each. */
  sections: { title: string; lines: string[]; shown?: number }[];
}

export interface Problem {
  message: string;
  source?: Source;
  /** As in an Explanation, for a problem outside any step. */
  cause?: string;
  /** The live object that it is about. */
  object?: Query;
  /** What was looked for and not found. */
  missing?: Query;
  /** The object must not exist, or not be as it is. */
  isUnwanted?: boolean;
  differences?: Difference[];
  /** Fields of the object that matter besides those that differ. */
  fields?: JsonPath[];
  /** How those fields changed while we waited. */
  history?: FieldHistory[];
  notes?: string[];
  /** What a command printed. */
  output?: string;
}

/** An error that carries structured problems. */
export class Failure extends Error {
  readonly problems: Problem[];

  constructor(...problems: Problem[]) {
    super(problems[0]?.message);
    this.problems = problems;
  }
}

/** Problems that kept a command from doing its job, though in a test they would be a failure. */
export class CouldNotRun extends Error {
  constructor(readonly problems: Problem[]) {
    super(problems[0]?.message);
  }
}

export function problemsOf(error: unknown, source?: Source): Problem[] {
  if (error instanceof Failure || error instanceof CouldNotRun)
    return error.problems.map((problem) => ({ source, ...problem }));
  if (error instanceof UserError) return [{ message: error.message, source: error.source ?? source }];
  if (isOutOfRoom(error)) {
    return [{ message: `cannot write a file: ${reasonOf(error)}`, source }];
  }
  const trace = error instanceof Error ? error.stack?.split("\n").slice(1) : undefined;
  return [{ message: `internal error, please report it: ${messageOf(error)}`, source, notes: trace }];
}

/** The note on a Rego problem that ends its document. */
export const fatalNote = "this is fatal, so the rest of the document does not run";
