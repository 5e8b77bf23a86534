// What an expression of either language is once compiled, and what it needs in order to run.
import type { JsonPath } from "../../data/json.ts";
import { didYouMean } from "../../util/spelling.ts";
import { UndefinedVariable } from "./errors.ts";
import type { JpSession } from "./run.ts";
import type { JpValue } from "./values.ts";

/** Variables, by their names without the `$`. */
export interface VariableScope {
  lookUp(name: string): JpValue | undefined;
  names(): string[];
}

/** A run of constant fields and indexes, from a variable or else from the current value. */
export interface ExpressionRead {
  variable?: string;
  path: JsonPath;
}

export interface CompiledExpression {
  /** The longest of each, in the order written. */
  reads: ExpressionRead[];
  /** Whether it reads a variable whose name it computes. */
  readsAnyVariable?: boolean;
  /** Whether it calls the cluster, the clock or `random`. */
  isVolatile: boolean;
  evaluate(current: JpValue, scope: VariableScope, run: JpSession): JpValue;
}

export function resolve(scope: VariableScope, name: string): JpValue {
  const value = scope.lookUp(name);
  if (value === undefined) throw new UndefinedVariable(`$${name} is not defined${didYouMean(name, scope.names())}`);
  return value;
}
