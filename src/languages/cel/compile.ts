// CEL as kuttl runs it: cel-go's standard library, over variables of any type.

import { type CelInput, type CelResult, celEnv, celError, isCelError, isCelUint, plan } from "@bufbuild/cel";
import { getKey, type Json } from "../../data/json.ts";
import { messageOf, type Source, UserError } from "../../util/errors.ts";
import { ExpressionSyntaxError } from "../errors.ts";
import { checkTypes } from "./check.ts";
import { celFromJson, celTypeOf } from "./functions/values.ts";
import { reword, standardLibrary } from "./library.ts";
import { withinLimits } from "./limits.ts";
import { lower, variableName } from "./lower.ts";
import type { FieldPath } from "./reads.ts";
import { pathsRead, valueAt } from "./reads.ts";
import { kuttlDialect } from "./signatures.ts";
import { parseExpression } from "./syntax.ts";
import type { CelNode } from "./tree.ts";

export type CelVerdict = { holds: true } | { holds: false; reason: string };

export interface CelRead extends FieldPath {
  /** Undefined when the field is absent. */
  value: Json | undefined;
}

export interface CelProgram {
  /** The variables that the expression uses. */
  variables: string[];
  /** Only boolean true holds. A reason quotes no data but numbers and booleans, so it needs no masking. */
  evaluate(bindings: Record<string, Json>): CelVerdict;
  /** The longest constant field paths in the expression, with their values. */
  reads(bindings: Record<string, Json>): CelRead[];
}

const environment = celEnv({ funcs: standardLibrary });

export function compileCel(expression: string, variables: string[], source: Source): CelProgram {
  let tree: CelNode;
  try {
    tree = parseExpression(expression, variables, kuttlDialect);
    checkTypes(tree, variables, kuttlDialect);
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError)) throw error;
    throw new UserError(`CEL expression, ${describePlace(expression, error.at)}: ${error.message}`, source);
  }
  const run = plan(environment, lower(tree));
  const paths = pathsRead(tree);
  const used = [...new Set(paths.map(({ variable }) => variable))];
  return {
    variables: used,
    evaluate(bindings) {
      const values = Object.fromEntries(used.map((name) => [variableName(name), bind(name, bindings)]));
      const { result, fatal } = withinLimits(() => run(values as Record<string, CelInput>));
      return fatal ? { holds: false, reason: fatal } : verdictOf(result);
    },
    reads: (bindings) => paths.map((read) => ({ ...read, value: valueAt(getKey(bindings, read.variable), read.path) })),
  };
}

/** An error here counts only if the expression needs the variable, as for a missing field. */
function bind(name: string, bindings: Record<string, Json>): CelResult {
  const value = getKey(bindings, name);
  if (value === undefined) return celError(`${name} has no value`);
  try {
    return celFromJson(value);
  } catch (error) {
    return celError(`cannot read ${name}: ${messageOf(error)}`);
  }
}

function describePlace(expression: string, at: number): string {
  const lines = expression.slice(0, at).split("\n");
  const column = `column ${[...(lines.at(-1) ?? "")].length + 1}`;
  return expression.trimEnd().includes("\n") ? `line ${lines.length}, ${column}` : column;
}

function verdictOf(result: CelResult): CelVerdict {
  if (result === true) return { holds: true };
  if (result === false) return { holds: false, reason: "is false" };
  if (isCelError(result)) return { holds: false, reason: reword(result.message) };
  const value = isCelUint(result) ? result.value : result;
  const shown = typeof value === "number" || typeof value === "bigint" ? value : celTypeOf(value);
  return { holds: false, reason: `gave ${shown}, not a boolean` };
}
