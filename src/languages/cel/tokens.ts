// CEL's tokens, as cel-go reads them. The library's parser misreads some (`trueish`, `'\d'`, a comment on the last
// line) and blames most syntax errors on the start of the expression, so the text is vetted here first.

import { ExpressionSyntaxError, unexpectedCharacter } from "../errors.ts";
import { maxExpressionDepth, tooDeepAt } from "../limits.ts";

export interface CelToken {
  kind: "literal" | "name" | "symbol";
  text: string;
  at: number;
  /** It followed the `?` of optional syntax, which has no token. */
  isOptional?: boolean;
}

const tokenPattern = new RegExp(
  [
    /(?<blank>[ \t\r\n\f]+|\/\/[^\n]*)/,
    /(?<raw>[bB]?[rR](?:'''[\s\S]*?'''|"""[\s\S]*?"""|'[^'\r\n]*'|"[^"\r\n]*"))/,
    /(?<quoted>[bB]?(?:'''(?:\\.|[^\\])*?'''|"""(?:\\.|[^\\])*?"""|'(?:\\.|[^\\'\r\n])*'|"(?:\\.|[^\\"\r\n])*"))/,
    /(?<scalar>\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+|(?:0x[\da-fA-F]+|\d+)[uU]?|(?:true|false|null)\b)/,
    /(?<symbol>[=!<>]=|&&|\|\||in\b|[-+*/%<>!?:.,()[\]{}])/,
    /(?<name>\w+|`[\w./ -]+`)/,
  ]
    .map((part) => part.source)
    .join("|"),
  "ys",
);
const escapePattern = /\\(?:[abfnrtv"'\\?`]|[0-3][0-7]{2}|[xX]\p{AHex}{2}|(u\p{AHex}{4}|U\p{AHex}{8})|(.))/gsu;
const closers: Record<string, string> = { "(": ")", "[": "]", "{": "}" };
const characterHints: Record<string, string> = {
  "'": "this string is never closed",
  '"': "this string is never closed",
  "=": 'unexpected "="; did you mean "=="?',
  "&": 'unexpected "&"; did you mean "&&"?',
  "|": 'unexpected "|"; did you mean "||"?',
};
const wordHints = new Map([
  ["and", '; did you mean "&&"?'],
  ["or", '; did you mean "||"?'],
]);

export function tokenizeCel(text: string, hasOptionals: boolean): CelToken[] {
  const tokens: CelToken[] = [];
  let isOptional = false;
  for (let at = 0; at < text.length; at = tokenPattern.lastIndex) {
    tokenPattern.lastIndex = at;
    const found = tokenPattern.exec(text);
    if (!found?.groups) {
      const stray = String.fromCodePoint(text.codePointAt(at) ?? 0);
      throw new ExpressionSyntaxError(characterHints[stray] ?? unexpectedCharacter(stray), at);
    }
    const { blank, quoted, symbol, name } = found.groups;
    if (quoted) vetEscapes(quoted, at);
    const kind = name ? "name" : symbol ? "symbol" : "literal";
    if (blank) continue;
    const marksNext: boolean =
      hasOptionals && !isOptional && symbol === "?" && /^[.[{,]$/.test(tokens.at(-1)?.text ?? "");
    if (!marksNext) tokens.push({ kind, text: found[0].replace(/\r\n?/g, "\n"), at, isOptional });
    isOptional = marksNext;
  }
  validateOrder(tokens, text.trimEnd().length);
  return tokens;
}

function vetEscapes(literal: string, at: number): void {
  for (const { 0: written, 1: unicode, 2: unknown, index } of literal.matchAll(escapePattern)) {
    const refuse = (why: string) => new ExpressionSyntaxError(why, at + index);
    if (unknown) throw refuse(`unknown escape ${written}; double the backslash, or write a raw string: r"..."`);
    if (!unicode) continue;
    if (/^b/i.test(literal)) throw refuse(`bytes cannot hold the escape ${written}`);
    const code = Number.parseInt(unicode.slice(1), 16);
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) throw refuse(`${written} is not a character`);
  }
}

/** Checks that values and operators alternate, and that brackets, `?` and `:` pair up. */
function validateOrder(tokens: CelToken[], end: number): void {
  if (tokens.length === 0) throw new ExpressionSyntaxError("the expression is empty", 0);
  const open: (CelToken & { holdsItems: boolean })[] = [];
  let afterValue = false;
  for (const [i, token] of tokens.entries()) {
    const { kind, text, at } = token;
    const previous = tokens[i - 1];
    const { text: inner = "", holdsItems = false, at: openedAt } = open.at(-1) ?? {};
    const isFirstItem = holdsItems && previous?.at === openedAt;
    const next = tokens[i + 1]?.text;
    const isField: boolean = previous?.text === "." && next !== "(";
    let fits: boolean;
    const mayBeOptional = previous?.text === "." ? isField && endsValue(tokens[i - 2]) : inner !== "(";
    if (token.isOptional && (text === "?" || !mayBeOptional)) {
      throw new ExpressionSyntaxError('unexpected "?"', at - 1);
    } else if (text === "?" && !afterValue && /^[.[{,]$/.test(previous?.text ?? "")) {
      throw new ExpressionSyntaxError(
        `"${previous?.text}?" is optional syntax, a CEL extension that kuttl suites cannot use`,
        at,
      );
    } else if (previous?.text === "." || kind !== "symbol") {
      fits = !afterValue && (previous?.text !== "." || kind === "name") && (isField || !text.startsWith("`"));
    } else if (text === "{" && previous?.kind === "name") {
      throw new ExpressionSyntaxError('unexpected "{": protobuf messages cannot be built here', at);
    } else if (text in closers) {
      fits = !afterValue || text === "[" || (text === "(" && previous?.kind === "name");
      open.push({ ...token, holdsItems: text !== "(" || afterValue });
      if (open.length >= maxExpressionDepth) throw tooDeepAt(at);
    } else if (/^[)\]}]$/.test(text)) {
      open.pop();
      fits = closers[inner] === text && (afterValue || isFirstItem || (previous?.text === "," && text !== ")"));
    } else if (text === "?") {
      fits = afterValue && inner !== "?";
      open.push({ ...token, holdsItems: false });
    } else if (text === ":") {
      fits = afterValue && (inner === "?" || inner === "{");
      if (inner === "?") open.pop();
    } else if (text === ",") {
      fits = holdsItems && (afterValue || (isFirstItem && next === closers[inner]));
    } else {
      fits = text === "!" ? !afterValue : afterValue || text === "-" || text === ".";
    }
    if (!fits)
      throw new ExpressionSyntaxError(`unexpected ${shown(token)}${wordHints.get(text.toLowerCase()) ?? ""}`, at);
    afterValue = endsValue(token);
  }
  if (!afterValue) throw new ExpressionSyntaxError("the expression ends too soon", end);
  const left = open.at(-1);
  if (left) throw new ExpressionSyntaxError(`this "${left.text}" has no "${closers[left.text] ?? ":"}"`, left.at);
}

function endsValue(last: CelToken | undefined): boolean {
  return last !== undefined && (last.kind !== "symbol" || /^[)\]}]$/.test(last.text));
}

function shown({ text }: CelToken): string {
  return /['"]/.test(text) ? "string" : `"${text}"`;
}
