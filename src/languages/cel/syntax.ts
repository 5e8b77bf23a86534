// Text in, tree out. The library parses a copy in which each name is `n` and the number of its token. That keeps it
// from misreading names or expanding macros that cel-go lacks, and leads from each node back to the text.

import { parse } from "@bufbuild/cel";
import { ExpressionSyntaxError } from "../errors.ts";
import { maxExpressionDepth, maxExpressionLength, tooDeepAt, tooLongError } from "../limits.ts";
import type { Dialect } from "./signatures.ts";
import { type CelToken, tokenizeCel } from "./tokens.ts";
import {
  type CelConstant,
  type CelNode,
  type CelNodeOf,
  type Expr,
  macroNames,
  optionalMacroNames,
  optionalMark,
  withoutMark,
} from "./tree.ts";

const reservedWords = new Set(
  "as break const continue else for function if import let loop namespace package return var void while".split(" "),
);
const typeNames = new Set([
  ..."bool bytes double int list map null_type string type uint".split(" "),
  "google.protobuf.Duration",
  "google.protobuf.Timestamp",
]);

/** A call that stands for parentheses. The library would take `!(!x)` for `x`, even where `x` is a string. */
const group = "group";

/** `?x` is parsed as `marked ? 0 : x`, because a conditional's last operand covers all of `x`. */
const marked = "marked";

/** Respells a token so that the library parses it. Blanks are dropped, because it refuses some, as in `size( )`. */
function respell({ kind, text }: CelToken, previous: CelToken | undefined): string {
  if (text === "in") return " in ";
  if (text === "(" && (previous?.text === "!" || previous?.text === "-")) return `${group}(`;
  if (kind !== "literal" || !/^b/i.test(text)) return text;
  // In bytes it would encode each half of an emoji by itself.
  const escaped = /^br/i.test(text) ? `b${text.slice(2).replaceAll("\\", "\\\\")}` : text;
  return escaped.replace(/\P{ASCII}+/gu, (run) => Buffer.from(run).toString("hex").replace(/../g, "\\x$&"));
}

/** Any name that is neither a macro's own nor a type's comes out as a variable, declared or not. */
export function parseExpression(text: string, variables: readonly string[], dialect: Dialect): CelNode {
  const start = text.slice(0, 2 * maxExpressionLength + 2);
  if (start.length > maxExpressionLength && [...start].length > maxExpressionLength) throw tooLongError();
  return new Reader(tokenizeCel(text, dialect.isExtended), variables, dialect).read();
}

class Reader {
  readonly #tokenAtOffset = new Map<number, CelToken>();
  readonly #locals: string[] = [];
  #offsets: Record<string, number> = {};
  #depth = 0;

  constructor(
    private readonly tokens: CelToken[],
    private readonly variables: readonly string[],
    private readonly dialect: Dialect,
  ) {}

  read(): CelNode {
    let copy = "";
    for (const [i, token] of this.tokens.entries()) {
      if (token.isOptional && this.tokens[i - 1]?.text !== ".") copy += `${marked}?0:`;
      this.#tokenAtOffset.set(copy.length, token);
      copy += token.kind === "name" ? `n${i}` : respell(token, this.tokens[i - 1]);
    }
    let parsed: ReturnType<typeof parse>;
    try {
      parsed = parse(copy);
    } catch (error) {
      if (error instanceof RangeError) throw tooDeepAt(0);
      const offset = (error as { location?: { start: { offset: number } } }).location?.start.offset;
      throw new ExpressionSyntaxError(
        "the syntax is wrong from here on",
        this.#tokenAtOffset.get(offset ?? 0)?.at ?? 0,
      );
    }
    this.#offsets = parsed.sourceInfo?.positions ?? {};
    return this.#node(parsed.expr);
  }

  #node(expr: Expr | undefined): CelNode {
    if (!expr) throw new Error("the CEL parser left out an operand");
    const { case: kind, value } = expr.exprKind;
    if (kind === "callExpr" && value.function === group) return this.#node(value.args[0]);
    const at = this.#tokenAtOffset.get(this.#offsets[String(expr.id)] ?? 0)?.at ?? 0;
    const first = kind === "callExpr" ? value.args[0]?.exprKind : undefined;
    if (kind === "callExpr" && first?.case === "identExpr" && first.value.name === marked) {
      const operand = this.#node(value.args[2]);
      return { kind: "call", name: optionalMark, isMethod: false, args: [operand], at: operand.at };
    }
    if (this.#depth++ > maxExpressionDepth) throw tooDeepAt(at);
    const node = this.#convert(expr, at);
    this.#depth--;
    return node;
  }

  #convert(expr: Expr, at: number): CelNode {
    const { case: kind, value } = expr.exprKind;
    const named = this.#named(expr);
    if (named) return named;
    switch (kind) {
      case "constExpr":
        if (!isInRange(value)) throw new ExpressionSyntaxError("this number is out of range", at);
        return { kind: "literal", value, at };
      case "selectExpr": {
        const { text: field, at, isOptional } = this.#name(value.field);
        return { kind: "select", operand: this.#node(value.operand), field, at, isOptional };
      }
      case "listExpr":
        return { kind: "list", items: value.elements.map((item) => this.#node(item)), at };
      case "structExpr": {
        const entries = value.entries.map((entry): [CelNode, CelNode] => [
          this.#node(entry.keyKind.case === "mapKey" ? entry.keyKind.value : undefined),
          this.#node(entry.value),
        ]);
        return { kind: "map", entries, at };
      }
      case "callExpr": {
        if (/^n\d/.test(value.function)) return this.#call(value.function, value.target, value.args);
        const args = value.args.map((arg) => this.#node(arg));
        const key = value.function === "_[_]" && args[1] && withoutMark(args[1]);
        if (key) return { kind: "call", name: "_[?_]", isMethod: false, args: args.with(1, key), at };
        return { kind: "call", name: value.function, isMethod: false, args, at };
      }
      default:
        throw new Error(`the CEL parser gave a ${kind}`);
    }
  }

  #name(standIn: string): { text: string; at: number; afterDot: boolean; isOptional?: boolean } {
    const i = Number(standIn.replace(/^\.?n/, ""));
    const token = this.tokens[i];
    if (!token) throw new Error(`the CEL parser made up the name ${standIn}`);
    const { text, at, isOptional } = token;
    return { text: text.replaceAll("`", ""), at, isOptional, afterDot: this.tokens[i - 1]?.text === "." };
  }

  /** A bare name, or a dotted one such as `google.protobuf.Duration` that is declared as a whole. */
  #named(expr: Expr): CelNode | undefined {
    let root: Expr | undefined = expr;
    let fields = "";
    for (; root?.exprKind.case === "selectExpr"; root = root.exprKind.value.operand) {
      fields = `.${this.#name(root.exprKind.value.field).text}${fields}`;
    }
    if (root?.exprKind.case !== "identExpr") return undefined;
    const { text, at, afterDot } = this.#name(root.exprKind.value.name);
    const name = text + fields;
    if (!afterDot && reservedWords.has(text))
      throw new ExpressionSyntaxError(`"${text}" is a reserved word in CEL`, at);
    if (!afterDot && this.#locals.includes(text)) return fields ? undefined : { kind: "local", name, at };
    if (this.variables.includes(name)) return { kind: "variable", name, at };
    if (typeNames.has(name)) return { kind: "type", name, at };
    return fields ? undefined : { kind: "variable", name, at };
  }

  #call(standIn: string, target: Expr | undefined, args: Expr[]): CelNode {
    const { text: name, at, afterDot } = this.#name(standIn);
    const prefix = target?.exprKind.case === "identExpr" ? this.#name(target.exprKind.value.name).text : "";
    if (prefix && this.dialect.functions.has(`${prefix}.${name}`)) {
      return { kind: "call", name: `${prefix}.${name}`, isMethod: false, args: args.map((arg) => this.#node(arg)), at };
    }
    const macro = [...macroNames, ...(this.dialect.isExtended ? optionalMacroNames : [])].find(
      (known) => known === name,
    );
    if (macro && target && (args.length === 2 || (macro === "map" && args.length === 3))) {
      return this.#macro({ kind: "macro", name: macro, range: this.#node(target), local: "", at }, args);
    }
    if (name === "has" && !afterDot && args.length === 1) {
      const tested = this.#node(args[0]);
      if ((tested.kind === "select" && !tested.isOptional) || tested.kind === "has") return { ...tested, kind: "has" };
      throw new ExpressionSyntaxError('has() takes a field, as in has(a.b); for any other key, write "key" in a', at);
    }
    const operands = [...(target ? [target] : []), ...args].map((operand) => this.#node(operand));
    return { kind: "call", name, isMethod: target !== undefined, args: operands, at };
  }

  #macro(macro: CelNodeOf<"macro">, [first, ...rest]: Expr[]): CelNode {
    const local = first?.exprKind.case === "identExpr" ? this.#name(first.exprKind.value.name).text : undefined;
    if (local === undefined || local === "__result__" || reservedWords.has(local)) {
      throw new ExpressionSyntaxError(
        `${macro.name}() takes a name first, as in list.${macro.name}(item, ...)`,
        macro.at,
      );
    }
    this.#locals.push(local);
    const body = rest.map((part) => this.#node(part));
    this.#locals.pop();
    const transform = /map$/i.test(macro.name) ? body.pop() : undefined;
    return { ...macro, local, transform, predicate: body[0] };
  }
}

function isInRange({ constantKind: { case: kind, value } }: CelConstant): boolean {
  if (kind === "int64Value") return BigInt.asIntN(64, value) === value;
  if (kind === "uint64Value") return BigInt.asUintN(64, value) === value;
  return kind !== "doubleValue" || Number.isFinite(value);
}
