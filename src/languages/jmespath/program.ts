// What an expression of either language is once compiled, and what it needs in order to run.
import type { JsonPath } from "../../data/json.ts";
import { didYouMean } from "../../util/spelling.ts";
import { UndefinedVariable } from "./errors.ts";
import type { Run } from "./run.ts";
import type { Value } from "./values.ts";

/** Variables, by their names without the `$`. */
export interface Scope {
  lookUp(name: string): Value | undefined;
  names(): string[];
}

/** A run of constant fields and indexes, from a variable or else from the current value. */
export interface Read {
  variable?: string;
  path: JsonPath;
}

export interface Program {
  /** The longest of each, in the order written. */
  reads: Read[];
  /** Whether it reads a variable whose name it computes. */
  readsAnyVariable?: boolean;
  /** Whether it calls the cluster, the clock or `random`. */
  isVolatile: boolean;
  evaluate(current: Value, scope: Scope, run: Run): Value;
}

export function resolve(scope: Scope, name: string): Value {
  const value = scope.lookUp(name);
  if (value === undefined) throw new UndefinedVariable(`$${name} is not defined${didYouMean(name, scope.names())}`);
  return value;
}
