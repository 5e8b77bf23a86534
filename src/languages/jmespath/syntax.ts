// Text in, tree out. JMESPath libraries each group operators and projections in their own way, and that changes
// results, so this parser follows Chainsaw's: `*` binds tighter than `/`, and commas between arguments are optional.

import { ExpressionSyntaxError } from "../errors.ts";
import { maxExpressionDepth, maxExpressionLength, tooDeepAt, tooLongError } from "../limits.ts";
import { type JpToken, tokenizeJmesPath } from "./tokens.ts";
import type { JpValue } from "./values.ts";

/** Where a projection gets its items: `[*]`, `[]`, `.*`, `[?condition]` or `[start:stop:step]`. */
export type Items =
  | { from: "list" | "flattened" | "values" }
  | { from: "filter"; condition: JpNode }
  | { from: "slice"; bounds: (number | undefined)[] };

export type JpNode =
  | { kind: "current" }
  | { kind: "literal"; value: JpValue }
  | { kind: "field" | "variable"; name: string }
  | { kind: "index"; left: JpNode; index: number }
  | { kind: "binary"; operator: string; left: JpNode; right: JpNode }
  | { kind: "unary"; operator: string; operand: JpNode }
  | { kind: "projection"; left: JpNode; items: Items; right: JpNode }
  | { kind: "list"; items: JpNode[] }
  | { kind: "map"; entries: [string, JpNode][] }
  | { kind: "let"; entries: [string, JpNode][]; body: JpNode }
  | { kind: "call"; name: string; args: JpNode[]; at: number };
export type JpNodeOf<Kind extends JpNode["kind"]> = JpNode & { kind: Kind };

const tightness = new Map(
  Object.entries({
    "| =": 1,
    "||": 2,
    "&&": 3,
    "== != < <= > >=": 5,
    "+ -": 6,
    "/ // % ×": 7,
    "[]": 9,
    "*": 20,
    "[?": 21,
    ".": 40,
    "!": 45,
    "{": 50,
    "[": 55,
    "(": 60,
  }).flatMap(([symbols, power]) => symbols.split(" ").map((symbol) => [symbol, power] as const)),
);
const powerOf = (type: string) => tightness.get(type) ?? 0;
const current: JpNode = { kind: "current" };
const hints: Record<string, string> = {
  "=": '; did you mean "=="?',
  and: '; did you mean "&&"?',
  or: '; did you mean "||"?',
};

export function parseJmesPath(expression: string): JpNode {
  if (expression.length > maxExpressionLength) throw tooLongError();
  return new Parser(tokenizeJmesPath(expression), expression.length).whole();
}

class Parser {
  readonly #tokens: JpToken[];
  readonly #end: JpToken;
  #position = 0;
  #depth = 0;

  constructor(tokens: JpToken[], length: number) {
    this.#tokens = tokens;
    this.#end = { type: "end", text: "", at: length };
  }

  whole(): JpNode {
    const node = this.#expression(0);
    this.#expect("end");
    return node;
  }

  #expression(looserThan: number): JpNode {
    const depth = this.#depth;
    this.#descend();
    let node = this.#operand(this.#take());
    while (powerOf(this.#peek().type) > looserThan) {
      this.#descend();
      node = this.#extend(node, this.#take());
    }
    this.#depth = depth;
    return node;
  }

  #descend(): void {
    if (++this.#depth > maxExpressionDepth) throw tooDeepAt(this.#peek().at);
  }

  #operand(token: JpToken): JpNode {
    const { type, text, value = null } = token;
    switch (type) {
      case "literal":
        return { kind: "literal", value };
      case "$":
        // Chainsaw gives its interpreter no root.
        return { kind: "literal", value: null };
      case "@":
        return current;
      case "variable":
        return { kind: "variable", name: text };
      case "name":
        return text === "let" && this.#peek().type === "variable" ? this.#let() : { kind: "field", name: text };
      case "quoted":
        if (this.#peek().type === "(") throw new ExpressionSyntaxError("a function's name takes no quotes", token.at);
        return { kind: "field", name: text };
      case "+":
      case "-":
      case "!":
      case "&":
        return { kind: "unary", operator: type, operand: this.#expression(powerOf(type)) };
      case "*":
        return this.#projection(current, { from: "values" }, "*");
      case "[?":
      case "[]":
        return this.#extend(current, token);
      case "[": {
        const next = this.#peek().type;
        const isSubscript = next === "number" || next === ":" || (next === "*" && this.#peek(1).type === "]");
        return isSubscript ? this.#subscript(current) : this.#list();
      }
      case "{":
        return this.#map();
      case "(": {
        const inner = this.#expression(0);
        this.#expect(")");
        return inner;
      }
      default:
        throw unexpected(token);
    }
  }

  #extend(left: JpNode, token: JpToken): JpNode {
    const { type } = token;
    switch (type) {
      case ".":
        if (this.#accept("*")) return this.#projection(left, { from: "values" }, ".");
        return { kind: "binary", operator: ".", left, right: this.#afterDot(powerOf(".")) };
      case "[":
        return this.#subscript(left);
      case "[]":
        return this.#projection(left, { from: "flattened" }, "[]");
      case "[?": {
        const condition = this.#expression(0);
        this.#expect("]");
        return this.#projection(left, { from: "filter", condition }, "[?");
      }
      case "(": {
        if (left.kind !== "field") throw unexpected(token);
        const ends = () => this.#accept(")");
        const args = this.#series(ends, () => this.#expression(0));
        return { kind: "call", name: left.name, args, at: Math.max(0, token.at - left.name.length) };
      }
      case "=":
      case "!":
      case "{":
        throw unexpected(token);
      default:
        return { kind: "binary", operator: type, left, right: this.#expression(powerOf(type)) };
    }
  }

  #subscript(left: JpNode): JpNode {
    if (this.#accept("*")) {
      this.#expect("]");
      return this.#projection(left, { from: "list" }, "*");
    }
    const bounds = [this.#bound()];
    while (bounds.length < 3 && this.#accept(":")) bounds.push(this.#bound());
    const [index] = bounds;
    if (bounds.length === 1 && index === undefined) throw unexpected(this.#peek());
    this.#expect("]");
    if (bounds.length === 1 && index !== undefined) return { kind: "index", left, index };
    return this.#projection(left, { from: "slice", bounds }, "*");
  }

  #bound(): number | undefined {
    if (this.#peek().type !== "number") return undefined;
    const { text, at } = this.#take();
    if (Math.abs(Number(text)) > 2 ** 63) throw new ExpressionSyntaxError("this number is out of range", at);
    return Number(text);
  }

  /** What follows applies to each item, up to an operator no tighter than `asTightAs`. */
  #projection(left: JpNode, items: Items, asTightAs: string): JpNode {
    const next = this.#peek();
    let right = current;
    if (next.type === "[" || next.type === "[?") right = this.#expression(powerOf(asTightAs));
    else if (this.#accept(".")) right = this.#afterDot(powerOf(asTightAs));
    else if (powerOf(next.type) > powerOf("[]")) throw unexpected(next);
    return { kind: "projection", left, items, right };
  }

  #afterDot(power: number): JpNode {
    if (this.#accept("[")) return this.#list();
    if (this.#accept("{")) return this.#map();
    if (!["name", "quoted", "*"].includes(this.#peek().type)) throw unexpected(this.#peek());
    return this.#expression(power);
  }

  #list(): JpNode {
    const items = [this.#expression(0)];
    while (this.#accept(",")) items.push(this.#expression(0));
    this.#expect("]");
    return { kind: "list", items };
  }

  #map(): JpNode {
    const entries: [string, JpNode][] = [];
    do {
      const { text } = this.#peek().type === "quoted" ? this.#take() : this.#expect("name");
      this.#expect(":");
      entries.push([text, this.#expression(0)]);
    } while (this.#accept(",") || !this.#accept("}"));
    return { kind: "map", entries };
  }

  #let(): JpNode {
    const entries = this.#series(
      () => this.#peek().text === "in" && this.#accept("name"),
      (): [string, JpNode] => {
        const { text } = this.#expect("variable");
        this.#expect("=");
        return [text, this.#expression(0)];
      },
    );
    return { kind: "let", entries, body: this.#expression(0) };
  }

  #series<T>(ends: () => boolean, read: () => T): T[] {
    const items: T[] = [];
    while (!ends()) {
      items.push(read());
      this.#accept(",");
    }
    return items;
  }

  #peek(ahead = 0): JpToken {
    return this.#tokens[this.#position + ahead] ?? this.#end;
  }

  #take(): JpToken {
    return this.#tokens[this.#position++] ?? this.#end;
  }

  #accept(type: string): boolean {
    const isNext = this.#peek().type === type;
    if (isNext) this.#position++;
    return isNext;
  }

  #expect(type: string): JpToken {
    if (this.#peek().type !== type) throw unexpected(this.#peek());
    return this.#take();
  }
}

function unexpected({ type, text, at }: JpToken): ExpressionSyntaxError {
  if (type === "end") return new ExpressionSyntaxError("the expression ends too soon", at);
  if (type === "number")
    return new ExpressionSyntaxError(`unexpected ${text}; a number goes in backticks, as \`${text}\``, at);
  if (type === "literal" || type === "quoted") return new ExpressionSyntaxError("unexpected literal", at);
  const hint = Object.hasOwn(hints, text) ? hints[text] : "";
  return new ExpressionSyntaxError(`unexpected "${type === "variable" ? "$" : ""}${text}"${hint}`, at);
}
