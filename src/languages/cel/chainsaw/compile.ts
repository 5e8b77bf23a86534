// CEL as Chainsaw runs it: over `object` and `bindings`, with cel-go's and Kubernetes' extensions.

import { type CelInput, CelScalar, celEnv, celError, isCelError, plan } from "@bufbuild/cel";
import { messageOf } from "../../../util/errors.ts";
import { EvaluationError, FatalError, UndefinedVariable } from "../../jmespath/errors.ts";
import { spend } from "../../jmespath/limits.ts";
import { type CompiledExpression, resolve, type VariableScope } from "../../jmespath/program.ts";
import type { JpValue } from "../../jmespath/values.ts";
import { checkTypes } from "../check.ts";
import { method } from "../functions/method.ts";
import { opaqueType } from "../functions/opaque.ts";
import { reword, standardLibrary } from "../library.ts";
import { withinLimits } from "../limits.ts";
import { lower, variableName } from "../lower.ts";
import { constantKey, pathsRead, plainVariable } from "../reads.ts";
import { parseExpression } from "../syntax.ts";
import type { CelNode } from "../tree.ts";
import { addressFunctions } from "./addresses.ts";
import { chainsawDialect } from "./dialect.ts";
import { formatFunctions } from "./formats.ts";
import { listFunctions } from "./lists.ts";
import { optionalFunctions } from "./optionals.ts";
import { quantityFunctions } from "./quantities.ts";
import { stringFunctions } from "./strings.ts";
import { urlFunctions } from "./urls.ts";
import { validateCalls } from "./validate.ts";
import { fromCel, toCel } from "./values.ts";

const variables = ["object", "bindings"];
const bindings = opaqueType<VariableScope>("bindings", Object.is);

const extensions = [
  ...addressFunctions,
  ...formatFunctions,
  ...listFunctions,
  ...optionalFunctions,
  ...quantityFunctions,
  ...stringFunctions,
  ...urlFunctions,
  method("resolve", [bindings.type, CelScalar.STRING], (scope, name) => toCel(resolve(bindings.unwrap(scope), name))),
];
const replaced = new Set(extensions.map(({ id }) => id));
const environment = celEnv({ funcs: [...standardLibrary.filter(({ id }) => !replaced.has(id)), ...extensions] });

/** Throws `ExpressionSyntaxError`. */
export function compileChainsawCel(expression: string): CompiledExpression {
  const tree = parseExpression(expression, variables, chainsawDialect);
  validateCalls(tree);
  checkTypes(tree, variables, chainsawDialect);
  const run = plan(environment, lower(tree));
  const paths = pathsRead(tree, variableOf);
  const readsObject = paths.some(({ variable }) => variable === "object");
  return {
    reads: paths
      .filter(({ variable }) => variable !== "bindings")
      .map(({ variable, path }) => (variable === "object" ? { path } : { variable: variable.slice(1), path })),
    readsAnyVariable: paths.some(({ variable }) => variable === "bindings"),
    isVolatile: false,
    evaluate(current, scope) {
      const values = {
        [variableName("object")]: readsObject ? objectOf(current) : null,
        [variableName("bindings")]: bindings.wrap(scope),
      };
      const { result, fatal, steps } = withinLimits(() => run(values as Record<string, CelInput>));
      if (fatal) throw new FatalError(fatal);
      spend(steps);
      if (!isCelError(result)) return fromCel(result);
      throw result.cause instanceof UndefinedVariable ? result.cause : new EvaluationError(reword(result.message));
    },
  };
}

/** An error here counts only if the expression needs the value. */
function objectOf(current: JpValue) {
  try {
    return toCel(current);
  } catch (error) {
    return celError(messageOf(error));
  }
}

/** `$name` for `bindings.resolve("name")`. */
function variableOf(node: CelNode): string | undefined {
  const [receiver, argument] = node.kind === "call" && node.name === "resolve" ? node.args : [];
  const name = receiver && plainVariable(receiver) === "bindings" ? constantKey(argument) : undefined;
  return typeof name === "string" ? `$${name}` : plainVariable(node);
}
