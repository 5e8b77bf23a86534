// Cuts a template into text and actions, and each action into tokens. Comments and trim marks end here.

import { encodeUtf8, quote } from "../go/text.ts";
import { countNewlines } from "../yaml/lines.ts";
import { locate, TemplateError } from "./errors.ts";
import { spend } from "./limits.ts";

export interface TemplateToken {
  kind: "word" | "field" | "variable" | "number" | "string" | "character" | "mark";
  /** As typed, in bytes. */
  text: string;
  line: number;
  afterSpace: boolean;
}

export interface Text {
  kind: "text";
  text: string;
  line: number;
}

export interface TemplateAction {
  kind: "action";
  tokens: TemplateToken[];
  line: number;
}

const stepsPerToken = 4;
const name = String.raw`[\p{L}\p{Nd}_]`;
const unsigned = String.raw`(?:0[xX][\da-fA-F_]*(?:\.[\da-fA-F_]*)?(?:[pP][+-]?[\d_]*)?|0[oObB][\d_]*|[\d_]*(?:\.[\d_]*)?(?:[eE][+-]?[\d_]*)?)`;
const tokenPatterns: [TemplateToken["kind"], RegExp][] = [
  ["number", new RegExp(String.raw`(?=[\d+-]|\.\d)[+-]?${unsigned}(?:[+-]${unsigned})?${name}*`, "uy")],
  ["field", new RegExp(String.raw`\.${name}*`, "uy")],
  ["variable", new RegExp(String.raw`\$${name}*`, "uy")],
  ["word", new RegExp(`${name}+`, "uy")],
  ["string", /"[^"\\\n]*(?:\\[^\n][^"\\\n]*)*"|`[^`]*`/y],
  ["character", /'[^'\\\n]*(?:\\[^\n][^'\\\n]*)*'/y],
  ["mark", /:=|[=|(),]/y],
];
const spaces = /[ \t\r\n]+/y;
const opening = /\{\{(?:-[ \t\r\n])?/y;
const closing = /(?:[ \t\r\n]-)?\}\}/y;
const closingAfterSpaces = /[ \t\r\n]+-\}\}|[ \t\r\n]*\}\}/y;
const endOfName = /[ \t\r\n.,|:()]|\}\}|$/y;

export function lex(source: string): (Text | TemplateAction)[] {
  const lexer = new Lexer(source);
  try {
    return lexer.pieces();
  } catch (error) {
    throw locate(error, lexer.line);
  }
}

class Lexer {
  #at = 0;
  line = 1;

  constructor(private readonly source: string) {}

  pieces(): (Text | TemplateAction)[] {
    const pieces: (Text | TemplateAction)[] = [];
    while (this.#at < this.source.length) {
      const textLine = this.line;
      const next = this.source.indexOf("{{", this.#at);
      const whole = this.#advanceTo(next < 0 ? this.source.length : next);
      const actionLine = this.line;
      const trims = this.#take(opening)?.includes("-");
      const text = trims ? whole.replace(/(?<![ \t\r\n])[ \t\r\n]+$/, "") : whole;
      if (text !== "") pieces.push({ kind: "text", text: encodeUtf8(text), line: textLine });
      if (next < 0) break;
      if (this.source.startsWith("/*", this.#at)) this.#comment();
      else pieces.push({ kind: "action", tokens: this.#tokens(actionLine), line: actionLine });
    }
    return pieces;
  }

  #comment(): void {
    const end = this.source.indexOf("*/", this.#at + 2);
    if (end < 0) throw new TemplateError("this comment has no closing */", this.line);
    this.#advanceTo(end + 2);
    if (!this.#close(closing)) throw new TemplateError('a comment must end in "*/}}" or "*/ -}}"', this.line);
  }

  #tokens(actionLine: number): TemplateToken[] {
    const tokens: TemplateToken[] = [];
    while (!this.#close(closingAfterSpaces)) {
      const afterSpace = this.#take(spaces) !== undefined;
      if (this.#at >= this.source.length) throw new TemplateError("this {{ has no closing }}", actionLine);
      tokens.push(this.#token(afterSpace, actionLine));
    }
    return tokens;
  }

  #token(afterSpace: boolean, actionLine: number): TemplateToken {
    const line = this.line;
    spend(stepsPerToken);
    for (const [kind, pattern] of tokenPatterns) {
      const text = this.#take(pattern);
      if (text === undefined) continue;
      const isName = kind === "word" || kind === "field" || kind === "variable";
      if (isName && this.#peek(endOfName) === undefined) {
        const isKey = kind === "field" && /[-/]/.test(this.#character());
        const hint = isKey ? '; read such a key with index, as in: index .Vars "my-key"' : "";
        throw new TemplateError(`unexpected ${quote(this.#character())} after ${encodeUtf8(text)}${hint}`, line);
      }
      return { kind, text: encodeUtf8(text), line, afterSpace };
    }
    if (/["'`]/.test(this.#character())) throw new TemplateError(`this ${this.#character()} is never closed`, line);
    throw new TemplateError(`unexpected ${quote(this.#character())} in the {{ that opens on line ${actionLine}`, line);
  }

  #close(pattern: RegExp): boolean {
    const mark = this.#take(pattern);
    if (mark?.includes("-")) this.#take(spaces);
    return mark !== undefined;
  }

  #character(): string {
    return encodeUtf8(this.#peek(/./suy) ?? "");
  }

  #peek(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    return pattern.exec(this.source)?.[0];
  }

  #take(pattern: RegExp): string | undefined {
    const text = this.#peek(pattern);
    return text === undefined ? undefined : this.#advanceTo(this.#at + text.length);
  }

  #advanceTo(end: number): string {
    const text = this.source.slice(this.#at, end);
    this.#at = end;
    this.line += countNewlines(text);
    return text;
  }
}
