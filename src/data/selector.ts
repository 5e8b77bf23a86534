// Label selectors, as `kubectl -l` takes them.
import { UserError } from "../util/errors.ts";

type Labels = Record<string, string>;

interface Requirement {
  key: string;
  operator: "exists" | "!" | "=" | "!=" | "in" | "notin" | "<" | ">";
  values: string[];
}

const requirement = /^(!)?\s*([\w./-]+)(?:\s*(==?|!=|<|>)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w\s.,-]*)\))?$/;
const betweenCommas = /(?<=^|,)(?:[^,(]+|\([^)]*\)?)*/g;

const split = (text: string): string[] => text.match(betweenCommas) ?? [];

function parseRequirement(text: string): Requirement | undefined {
  const [, not, key, comparison, value = "", membership, list] = requirement.exec(text.trim()) ?? [];
  const operator = (comparison?.replace("==", "=") ?? membership ?? not ?? "exists") as Requirement["operator"];
  if (key === undefined || (not && operator !== "!")) return undefined;
  if ((operator === "<" || operator === ">") && !/^\d+$/.test(value)) return undefined;
  return { key, operator, values: list?.split(",").map((item) => item.trim()) ?? [value] };
}

function matches({ key, operator, values }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (operator === "exists" || operator === "!") return (value === undefined) === (operator === "!");
  if (operator === "<" || operator === ">") {
    return (
      /^[-+]?\d+$/.test(value ?? "") && Math.sign(Number(value) - Number(values[0])) === (operator === "<" ? -1 : 1)
    );
  }
  return (value !== undefined && values.includes(value)) === (operator === "=" || operator === "in");
}

/** An item of `matchExpressions`. */
export interface Expression {
  key: string;
  operator: keyof typeof operators;
  values?: string[];
}

const operators = { In: "in", NotIn: "notin", Exists: "exists", DoesNotExist: "!", Gt: ">", Lt: "<" } as const;

export function matchesExpression({ key, operator, values = [] }: Expression, labels: Labels): boolean {
  return matches({ key, operator: operators[operator], values }, labels);
}

/** An empty selector matches everything. */
export function parseSelector(text: string): (labels: Labels) => boolean {
  const requirements = (text.trim() === "" ? [] : split(text)).map((part) => {
    const parsed = parseRequirement(part);
    if (parsed) return parsed;
    throw new UserError(
      `${JSON.stringify(part)} is not a label selector, such as tier=web, !slow or os in (linux,mac)`,
    );
  });
  return (labels) => requirements.every((one) => matches(one, labels));
}

/** The labels of a selector that has only equalities, such as `app=db,role=primary`. Undefined for any other. */
export function parseLabels(text: string): Labels | undefined {
  const requirements = split(text).map(parseRequirement);
  if (!requirements.every((one): one is Requirement => one?.operator === "=")) return undefined;
  return Object.fromEntries(requirements.map(({ key, values: [value = ""] }) => [key, value]));
}

/** A selector as objects hold it. */
export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: Expression[];
}

export function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector, labels: Labels): boolean {
  return (
    Object.entries(matchLabels).every(([key, value]) => matches({ key, operator: "=", values: [value] }, labels)) &&
    matchExpressions.every((expression) => matchesExpression(expression, labels))
  );
}
