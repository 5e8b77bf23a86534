import { ExpressionSyntaxError, unexpectedCharacter } from "../errors.ts";
import { readJpJson } from "./json.ts";
import type { JpValue } from "./values.ts";

export interface JpToken {
  /** A symbol is its own type. */
  type: string;
  /** A name without its quotes or its `$`, or a number's digits. */
  text: string;
  value?: JpValue;
  at: number;
}

const tokenPattern = new RegExp(
  [
    /(?<blank>[ \t\r\n]+)/,
    /(?<name>[A-Za-z_]\w*)/,
    /(?<variable>\$\w+)/,
    /(?<number>-?\d+)/,
    /(?<quoted>"(?:\\.|[^"\\])*")/,
    /(?<raw>'(?:\\.|[^'\\])*')/,
    /(?<json>`(?:\\.|[^`\\])*`)/,
    /(?<symbol>\[[?\]]|\|\||&&|\/\/|[=!<>]=|[-+*/%<>!=&|.,:@$()[\]{}−×÷])/,
  ]
    .map((part) => part.source)
    .join("|"),
  "ys",
);
const synonyms: Record<string, string> = { "−": "-", "÷": "/" };

export function tokenizeJmesPath(expression: string): JpToken[] {
  const tokens: JpToken[] = [];
  for (let at = 0; at < expression.length; at = tokenPattern.lastIndex) {
    tokenPattern.lastIndex = at;
    const groups = tokenPattern.exec(expression)?.groups;
    if (!groups) throw new ExpressionSyntaxError(describeStray(expression.codePointAt(at) ?? 0), at);
    if (!groups.blank) tokens.push({ ...readToken(groups, at), at });
  }
  return tokens;
}

function readToken(groups: Record<string, string | undefined>, at: number): Omit<JpToken, "at"> {
  const { name, variable, number, quoted, raw, json, symbol = "" } = groups;
  if (name) return { type: "name", text: name };
  if (variable) return { type: "variable", text: variable.slice(1) };
  if (number) return { type: "number", text: number };
  if (raw) return { type: "literal", text: raw, value: raw.slice(1, -1).replace(/\\(['\\])/g, "$1") };
  if (quoted) {
    const text = readJpJson(quoted, { integers: false });
    if (typeof text !== "string")
      throw new ExpressionSyntaxError("a quoted name follows the rules of a JSON string", at);
    return { type: "quoted", text };
  }
  if (json) {
    const value = readJpJson(json.slice(1, -1).replaceAll("\\`", "`"), { integers: false });
    if (value === undefined) throw new ExpressionSyntaxError("backticks hold JSON; write text as 'text'", at);
    return { type: "literal", text: json, value };
  }
  return { type: synonyms[symbol] ?? symbol, text: symbol };
}

function describeStray(code: number): string {
  const character = String.fromCodePoint(code);
  return "'\"`".includes(character) ? `this ${character} is never closed` : unexpectedCharacter(character);
}
