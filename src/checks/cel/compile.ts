// CEL as kuttl runs it: cel-go's standard library, over variables of any type.
import { type CelInput, type CelResult, celEnv, celError, isCelError, isCelUint, plan } from "@bufbuild/cel";
import { messageOf, type Source, UserError } from "../../data/errors.ts";
import { getKey, type Json, type JsonPath } from "../../data/json.ts";
import { checkTypes } from "./check.ts";
import { collectionFunctions } from "./functions/collections.ts";
import { comparisonFunctions } from "./functions/comparisons.ts";
import { numberFunctions } from "./functions/numbers.ts";
import { textFunctions } from "./functions/text.ts";
import { timeFunctions } from "./functions/time.ts";
import { fromJson, kindOf } from "./functions/values.ts";
import { withinLimits } from "./limits.ts";
import { lower, variableName } from "./lower.ts";
import { pathsRead, valueAt } from "./reads.ts";
import { parseExpression } from "./syntax.ts";
import { type Node, operatorSymbol, Refusal } from "./tree.ts";

export type CelVerdict = { holds: true } | { holds: false; reason: string };

export interface CelRead {
  variable: string;
  path: JsonPath;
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

// Each of these replaces the library's function of the same signature, if it has one.
const environment = celEnv({
  funcs: [...collectionFunctions, ...comparisonFunctions, ...numberFunctions, ...textFunctions, ...timeFunctions],
});

export function compileCel(expression: string, variables: string[], source: Source): CelProgram {
  let tree: Node;
  try {
    tree = parseExpression(expression, variables);
    checkTypes(tree, variables);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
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
    return fromJson(value);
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
  const shown = typeof value === "number" || typeof value === "bigint" ? value : kindOf(value);
  return { holds: false, reason: `gave ${shown}, not a boolean` };
}

/** The library names operators and types as its own source does. */
function reword(message: string): string {
  const [, name, applied] = /^found no matching overload for '?([^' ]+)'? applied to '(.*)'$/.exec(message) ?? [];
  if (!name || !applied) return message.replace(/(?<=^u?int overflow) during .*/, "");
  const types = applied.replace(/\(dyn(, dyn)?\)/g, "").match(/\w+(?=[,)]|\.\()/g) ?? [];
  const symbol = operatorSymbol(name);
  const spelt = types.map((type) => type.replace("_type", "").toLowerCase());
  return `${symbol ? `"${symbol}"` : `${name}()`} does not apply to ${spelt.join(" and ")}`;
}
