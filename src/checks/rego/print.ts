// Compiled expressions as Rego again, to ask opa about a part of a rule.
import { getKey, getList, getString, type Json, stringifyJson } from "../../data/json.ts";
import { operatorOf } from "./outline.ts";

export const printBody = (expressions: readonly Json[]): string => expressions.map(printExpression).join("; ");

function printExpression(expression: Json): string {
  const modifiers = getList(expression, "with").map(
    (one) => ` with ${printTerm(getKey(one, "target"))} as ${printTerm(getKey(one, "value"))}`,
  );
  return `${getKey(expression, "negated") ? "not " : ""}${printTerms(getKey(expression, "terms"))}${modifiers.join("")}`;
}

function printTerms(terms: Json | undefined): string {
  if (Array.isArray(terms)) {
    const [operator, args] = [operatorOf(terms), terms.slice(1).map(printTerm)];
    return operator === "eq" ? args.join(" = ") : `${operator}(${args.join(", ")})`;
  }
  if (!getKey(terms, "domain")) return printTerm(terms);
  const body = printBody(getList(terms, "body"));
  const [key, value, domain] = ["key", "value", "domain"].map((part) => printTerm(getKey(terms, part)));
  // A query may not declare a variable that it does not use.
  const declared = [key, value].map((name = "") => (body.includes(name) ? name : "_"));
  return `every ${declared.join(", ")} in ${domain} { ${body} }`;
}

function printTerm(term: Json | undefined): string {
  const value = getKey(term, "value") ?? null;
  const items = () => getList(value).map(printTerm);
  const part = (name: string) => printTerm(getKey(value, name));
  const body = () => printBody(getList(value, "body"));
  switch (getString(term, "type")) {
    case "var":
      // The compiler's own names cannot be written, and a variable of v0 may be a keyword of v1.
      return value === "data" || value === "input" ? value : `v_${String(value).replace("$", "")}`;
    case "ref":
      return items().reduce((path, key) => `${path}[${key}]`);
    case "call":
      return printTerms(value);
    case "array":
      return `[${items().join(", ")}]`;
    case "set":
      return getList(value).length === 0 ? "set()" : `{${items().join(", ")}}`;
    case "object":
      return `{${getList(value).map((pair) => getList(pair).map(printTerm).join(": "))}}`;
    case "arraycomprehension":
      return `[${part("term")} | ${body()}]`;
    case "setcomprehension":
      return `{${part("term")} | ${body()}}`;
    case "objectcomprehension":
      return `{${part("key")}: ${part("value")} | ${body()}}`;
    case "null":
      return "null";
    default:
      return stringifyJson(value);
  }
}
