// Gives the value of a pipeline: its fields, variables and calls.
import { didYouMean } from "../../util/spelling.ts";
import { locate, TemplateError } from "./errors.ts";
import { findFunction } from "./functions/index.ts";
import { structMethods } from "./functions/methods.ts";
import { fn, type Parameter, type TemplateFunction } from "./functions/signature.ts";
import { anyType, Dict, GoStruct, type GoValue, Integer, isTrue, lengthOf, typeOf } from "./go/values.ts";
import { checkBytes, checkDepth, spend, spendInBulk } from "./limits.ts";
import type { TemplateScope } from "./scope.ts";
import type { NumberConstant, Operand, Pipeline, Term } from "./syntax.ts";

/** Undefined is Go's "no value". */
type MaybeValue = GoValue | undefined;

export interface TemplateContext {
  dot: MaybeValue;
  scope: TemplateScope;
  depth: number;
}

/** What follows a command's first operand, then the value piped in, if any. */
type Argument = Operand | { piped: MaybeValue };

export function deeper(context: TemplateContext, dot: MaybeValue): TemplateContext {
  checkDepth(context.depth + 1);
  return { dot, scope: context.scope, depth: context.depth + 1 };
}

export function evaluatePipeline({ commands, variables, assigns }: Pipeline, context: TemplateContext): MaybeValue {
  let value: MaybeValue;
  for (const [i, [head, ...rest]] of commands.entries()) {
    // A command whose value is a stored nil gives "no value".
    value = evaluateOperand(head, i === 0 ? rest : [...rest, { piped: value }], context) ?? undefined;
  }
  for (const name of variables) {
    if (assigns) context.scope.find(name).value = value;
    else context.scope.declare(name, value);
  }
  return value;
}

function evaluateOperand({ term, fields, line }: Operand, args: Argument[], context: TemplateContext): MaybeValue {
  try {
    spend(1 + fields.length);
    let value = evaluateTerm(term, fields.length === 0 ? args : [], context);
    for (const [i, field] of fields.entries()) {
      value = readField(value, field, i === fields.length - 1 ? args : [], context);
    }
    return value;
  } catch (error) {
    throw locate(error, line);
  }
}

function evaluateTerm(term: Term, args: Argument[], context: TemplateContext): MaybeValue {
  if (term.kind === "function") return call(term.name, findFunction(term.name), args, context);
  if (args.length > 0) throw new TemplateError("only a function can take arguments");
  switch (term.kind) {
    case "constant":
      return constantValue(term);
    case "dot":
      return context.dot;
    case "variable":
      return context.scope.find(term.name).value;
    case "group":
      return evaluatePipeline(term.pipeline, deeper(context, context.dot));
    case "nil":
      throw new TemplateError("nil can only be an argument");
  }
}

function readField(owner: MaybeValue, name: string, args: Argument[], context: TemplateContext): MaybeValue {
  if (owner === undefined) return undefined;
  if (owner === null) throw new TemplateError(`cannot read .${name} of nil`);
  if (owner instanceof Dict || (owner instanceof GoStruct && owner.fields.has(name))) {
    if (args.length > 0) throw new TemplateError(`.${name} is not a function, so it takes no arguments`);
    return (owner instanceof Dict ? owner.entries : owner.fields).get(name);
  }
  const methods = methodsOf(owner);
  const method = Object.hasOwn(methods, name) ? methods[name] : undefined;
  if (method) return call(name, method, args, context);
  const known = [...(owner instanceof GoStruct ? owner.fields.keys() : []), ...Object.keys(methods)];
  const hint = didYouMean(name, known) || (known.length > 0 ? `; seatrial supports ${known.join(", ")}` : "");
  throw new TemplateError(`cannot read .${name} of a value of type ${typeOf(owner)}${hint}`);
}

function methodsOf(owner: GoValue): Record<string, TemplateFunction> {
  if (owner instanceof GoStruct) return structMethods(owner);
  const name = owner instanceof Integer ? owner.name : undefined;
  return name === undefined ? {} : { String: fn([], () => name) };
}

function call(name: string, callee: TemplateFunction, args: Argument[], context: TemplateContext): GoValue {
  const { parameters, rest, stopsAt } = callee;
  if (args.length < parameters.length || (!rest && args.length > parameters.length)) {
    const wanted = `${rest ? "at least " : ""}${parameters.length} argument${parameters.length === 1 ? "" : "s"}`;
    throw new TemplateError(`${name} takes ${wanted}, not ${args.length}`);
  }
  const values: GoValue[] = [];
  for (const [i, argument] of args.entries()) {
    const value = pass(argument, parameters[i] ?? rest ?? "any", `argument ${i + 1} of ${name}`, context);
    values.push(value);
    if (stopsAt === isTrue(value)) break;
  }
  try {
    spend(values.length);
    if (!callee.isConstantTime) for (const value of values) spendInBulk(lengthOf(value) ?? 0);
    const result = callee.run(values);
    if (typeof result === "string") checkBytes(result.length);
    if (!callee.isConstantTime) spendInBulk(lengthOf(result) ?? 0);
    return result;
  } catch (error) {
    if (error instanceof TemplateError) error.message = `${name}: ${error.message}`;
    throw error;
  }
}

function pass(argument: Argument, parameter: Parameter, place: string, context: TemplateContext): GoValue {
  if ("piped" in argument) return passValue(argument.piped, parameter, place);
  if (argument.term.kind === "constant") return passConstant(argument.term, parameter, place);
  const value = argument.term.kind === "nil" ? undefined : evaluateOperand(argument, [], context);
  return passValue(value, parameter, place);
}

// Go's rules for what may be passed to a parameter. Only constants are ever converted.

const goTypes: Partial<Record<Parameter, string>> = {
  exactInt: "int",
  dict: `map[string]${anyType}`,
  time: "time.Time",
  duration: "time.Duration",
  version: "*semver.Version",
};

function constantValue({ value }: NumberConstant): GoValue {
  if (value === undefined) throw new TemplateError("this number is too large for an int");
  return value;
}

function passConstant(constant: NumberConstant, parameter: Parameter, place: string): GoValue {
  const { asInteger, asFloat } = constant;
  if (asInteger !== undefined) {
    if (parameter === "int") return Number(asInteger);
    if (parameter === "exactInt" || parameter === "duration") return asInteger;
    if (parameter === "uint32" && asInteger >= 0n) return Number(BigInt.asUintN(32, asInteger));
  }
  if (parameter === "float64" && asFloat !== undefined) return asFloat;
  return passValue(constantValue(constant), parameter, place);
}

/** `place` names the argument in a message. */
function passValue(value: GoValue | undefined, parameter: Parameter, place: string): GoValue {
  if (parameter === "any") return value ?? null;
  if (parameter === "dict" && value === undefined) return new Dict([], anyType, true);
  const wanted = goTypes[parameter] ?? parameter;
  if (value === undefined || value === null)
    throw new TemplateError(`${place} must be of type ${wanted}, but has no value`);
  const actual = typeOf(value);
  if (actual === wanted) return parameter === "int" ? Number(value) : value;
  const converter = { int: "int", string: "toString", float64: "float64" }[wanted];
  const hint = converter ? `; convert it with ${converter}` : "";
  throw new TemplateError(`${place} must be of type ${wanted}, not ${actual}${hint}`);
}
