// A rule has no result if a value in it is undefined, which looks like a pass. So `x != 1`, `x < 1` and `not f(x)` all
// "hold" where x is missing, and so does any rule whose message quotes x. These queries tell that from a real pass.
import { getKey, getList, getString, isMap, type Json, stringifyJson } from "../../data/json.ts";
import { nodesIn, operatorOf, type RegoRule, toReference } from "./outline.ts";
import { printBody } from "./print.ts";

export interface UndefinedQuery {
  /** Binds `found` to the number of ways in which the other conditions hold while the value is undefined. */
  text: string;
  /** The keys of each reference that may be the undefined one. */
  references: string[][];
  isMessage: boolean;
}

/** An expression of a compiled body, in which each operand is first given to a variable of its own. */
interface Step {
  expression: Json;
  operator: string;
  operands: Json[];
  uses: Set<string>;
  /** The variable that it sets, if that is all it does. */
  output?: string;
  isCondition: boolean;
}

const formatters = ["sprintf", "concat"];
// Kubernetes leaves out a field that has its zero value, and what is not found is gone.
const sameAsMissing = ["0", '""', "false", "null", "[]", "{}", '"NotFound"', "404"];

const variable = (name: string) => ({ type: "var", value: name });
const nameOf = (term: Json | undefined) => (getKey(term, "type") === "var" ? getString(term, "value") : undefined);
const variablesIn = (tree: Json | undefined) => [...nodesIn(tree)].flatMap((node) => nameOf(node) ?? []);
const isUserFunction = ({ operator }: Step) => operator.startsWith("data.");
const isGenerated = ({ expression }: Step) => getKey(expression, "generated") === true;
const referenceIn = ({ operands }: Step) => operands.find((term) => getKey(term, "type") === "ref");

export function undefinedQueries({ definitions }: RegoRule): UndefinedQuery[] {
  return definitions.flatMap((definition) => {
    if (getKey(definition, "else")) return [];
    const steps = stepsOf(getList(definition, "body"));
    const isPlumbing = (step: Step) => !isUserFunction(step) && (isGenerated(step) || !referenceIn(step));
    const message = feeding(variablesIn(getKey(definition, "head")), steps, isPlumbing);
    const rest = steps.filter((step) => !message.includes(step));
    const queries = rest.flatMap((subject) => {
      const others = rest.filter((step) => step !== subject);
      const operands = neededOperands(subject);
      // A user's variable that selects a field, as `owner := pod.metadata.owner` does, is a deliberate filter.
      const isOperand = (step: Step) =>
        operands.some((term) => nameOf(term) === step.output) ||
        isPlumbing(step) ||
        getString(referenceIn(step), "value", 0, "value") === "data";
      return toQuery(others, feeding(variablesIn(operands), others, isOperand), false);
    });
    // If the rule has no other condition, an undefined message is how it means to pass.
    const isFormatted = message.some(({ operator }) => formatters.includes(operator));
    return isFormatted && rest.some((step) => step.isCondition)
      ? [...queries, ...toQuery(steps, message, true)]
      : queries;
  });
}

/** The operands that would make the expression true if they were present with a zero value. */
function neededOperands({ expression, operator, operands, output }: Step): Json[] {
  if (getKey(expression, "negated")) return operands;
  if (output) return [];
  if (operator === "lt" || operator === "lte") return operands.slice(0, 1);
  if (operator === "gt" || operator === "gte") return operands.slice(1, 2);
  const isZero = (term: Json) => !nameOf(term) && sameAsMissing.includes(stringifyJson(getKey(term, "value") ?? null));
  return operator === "neq" && !operands.some(isZero) ? operands : [];
}

/** The steps that serve only to give these variables their values. */
function feeding(variables: string[], steps: Step[], mayTake: (step: Step) => boolean): Step[] {
  const [wanted, usedElsewhere] = [new Set(variables), new Set<string>()];
  const taken: Step[] = [];
  for (const step of steps.toReversed()) {
    const { output, uses } = step;
    const isTaken = output !== undefined && wanted.has(output) && !usedElsewhere.has(output) && mayTake(step);
    if (isTaken) taken.unshift(step);
    for (const name of uses) (isTaken ? wanted : usedElsewhere).add(name);
  }
  return taken;
}

function toQuery(steps: Step[], needed: Step[], isMessage: boolean): UndefinedQuery[] {
  const references = needed
    .flatMap((step) => referenceIn(step) ?? [])
    .map((term) => toReference(getList(term, "value")))
    .map(([root, ...keys]) => (root === "data" || root === "input" ? [root, ...keys] : keys).map((key) => key ?? "_"));
  if (references.length === 0) return [];
  const print = (some: Step[]) => printBody(some.map(({ expression }) => expression));
  const conditions = [print(steps.filter((step) => !needed.includes(step))), `count([1 | ${print(needed)}]) == 0`];
  return [{ text: `found := count([1 | ${conditions.filter(Boolean).join("; ")}])`, references, isMessage }];
}

function stepsOf(body: Json[]): Step[] {
  const bound = new Set(["data", "input"]);
  const toStep = (expression: Json): Step => {
    const terms = getKey(expression, "terms") ?? null;
    const [operator, operands] = Array.isArray(terms) ? [operatorOf(terms), terms.slice(1)] : ["", [terms]];
    const fresh = new Set(outerVariables(operands).filter((name) => !bound.has(name)));
    for (const name of fresh) bound.add(name);
    const target = (operator === "eq" ? operands : operator ? operands.slice(-1) : [])
      .map(nameOf)
      .find((name) => name && fresh.has(name));
    const uses = new Set(variablesIn([operands, getList(expression, "with")]));
    const isCondition = !target && getKey(terms, "value") !== true;
    return { expression, operator, operands, uses, output: fresh.size === 1 ? target : undefined, isCondition };
  };
  return body.flatMap((expression, i) => splitAtLoop(expression, bound, `item${i}`).map(toStep));
}

/** `x = pods[_].status` becomes `item = pods[_]` and `x = item.status`, so that each item can be asked for it. */
function splitAtLoop(expression: Json, bound: Set<string>, item: string): Json[] {
  const [operator = null, target = null, source] = getList(expression, "terms");
  const keys = getKey(source, "type") === "ref" ? getList(source, "value") : [];
  const end = keys.findLastIndex((key) => !bound.has(nameOf(key) ?? "data")) + 1;
  if (!isMap(expression) || !expression.generated || end === 0 || end === keys.length) return [expression];
  const set = (term: Json, value: Json[]) => ({ ...expression, terms: [operator, term, { type: "ref", value }] });
  return [set(variable(item), keys.slice(0, end)), set(target, [variable(item), ...keys.slice(end)])];
}

/** Without those inside comprehensions and `every`. */
function outerVariables(node: Json | undefined): string[] {
  if (typeof node !== "object" || node === null || getKey(node, "body")) return [];
  return nameOf(node) ? variablesIn(node) : Object.values(node).flatMap(outerVariables);
}
