// Reads what stands between one {{ and its }}.

import { quote } from "../go/text.ts";
import { TemplateError } from "./errors.ts";
import { checkFunctionName } from "./functions/index.ts";
import type { TemplateAction, TemplateToken } from "./lexer.ts";
import { checkDepth } from "./limits.ts";
import { readCharacter, readNumber, readString } from "./literals.ts";
import type { TemplateScope } from "./scope.ts";
import type { Operand, Pipeline, TemplateCommand, Term } from "./syntax.ts";

const keywords = new Set(["block", "break", "continue", "define", "else", "end", "if", "range", "template", "with"]);

export class ActionParser {
  /** The line of the token last read. */
  line: number;
  readonly #tokens: TemplateToken[];
  readonly #scope: TemplateScope;
  #depth: number;
  #at = 0;

  constructor({ tokens, line }: TemplateAction, scope: TemplateScope, depth: number) {
    this.line = line;
    this.#tokens = tokens;
    this.#scope = scope;
    this.#depth = depth;
  }

  get atEnd(): boolean {
    return this.#at >= this.#tokens.length;
  }

  keyword(): string | undefined {
    return keywords.has(this.#peek()?.text ?? "") ? this.#next().text : undefined;
  }

  expectEnd(): void {
    if (!this.atEnd) throw unexpected(this.#next());
  }

  templateName(): string {
    if (this.#peek()?.kind !== "string") throw new TemplateError("a template's name must be a quoted string");
    return readString(this.#next().text);
  }

  /** The rest of the action. Only `range` may set two variables. */
  pipeline(maxVariables = 1): Pipeline {
    const pipeline = this.#pipeline(maxVariables);
    this.expectEnd();
    return pipeline;
  }

  #pipeline(maxVariables: number): Pipeline {
    const pipeline: Pipeline = { variables: [], assigns: false, commands: [] };
    while (this.#peek()?.kind === "variable" && [":=", "=", ","].includes(this.#peek(1)?.text ?? "")) {
      const name = this.#next().text;
      const mark = this.#next().text;
      pipeline.variables.push(name);
      pipeline.assigns = mark === "=";
      this.#scope.declare(name);
      if (mark !== ",") break;
      if (pipeline.variables.length >= maxVariables) throw new TemplateError("too many variables are declared here");
      if (this.#peek()?.kind !== "variable") throw new TemplateError("a second variable must follow the comma");
    }
    while (!this.#atEndOfPipeline()) {
      const command = this.#command();
      if (pipeline.commands.length > 0 && isBare(command[0])) {
        throw new TemplateError("a function must follow |, not a value");
      }
      pipeline.commands.push(command);
      if (this.#peek()?.text === "|") this.#next();
    }
    if (pipeline.commands.length === 0) throw new TemplateError("a value is missing here");
    return pipeline;
  }

  #atEndOfPipeline(): boolean {
    return this.atEnd || this.#peek()?.text === ")";
  }

  #command(): TemplateCommand {
    const command: TemplateCommand = [this.#operand()];
    while (!this.#atEndOfPipeline() && this.#peek()?.text !== "|") {
      if (!this.#peek()?.afterSpace) throw unexpected(this.#next());
      command.push(this.#operand());
    }
    return command;
  }

  #operand(): Operand {
    const token = this.#next();
    const operand: Operand = { term: this.#term(token), fields: [], line: token.line };
    if (isField(token)) operand.fields.push(token.text.slice(1));
    while (isField(this.#peek()) && !this.#peek()?.afterSpace) {
      if (isBare(operand)) throw unexpected(this.#next());
      operand.fields.push(this.#next().text.slice(1));
    }
    return operand;
  }

  #term(token: TemplateToken): Term {
    const { kind, text } = token;
    if (kind === "field") return { kind: "dot" };
    if (kind === "number") return readNumber(text);
    if (kind === "character") return readCharacter(text);
    if (kind === "string") return { kind: "constant", value: readString(text) };
    if (kind === "variable") {
      this.#scope.find(text);
      return { kind, name: text };
    }
    if (text === "(") return this.#group();
    if (kind === "mark" || keywords.has(text)) throw unexpected(token);
    if (text === "nil") return { kind: "nil" };
    if (text === "true" || text === "false") return { kind: "constant", value: text === "true" };
    checkFunctionName(text);
    return { kind: "function", name: text };
  }

  #group(): Term {
    checkDepth(++this.#depth);
    const pipeline = this.#pipeline(1);
    if (this.atEnd) throw new TemplateError("a ( has no closing )");
    this.#next();
    this.#depth--;
    return { kind: "group", pipeline };
  }

  #peek(ahead = 0): TemplateToken | undefined {
    return this.#tokens[this.#at + ahead];
  }

  #next(): TemplateToken {
    const token = this.#tokens[this.#at++];
    if (!token) throw new TemplateError("unexpected }}");
    this.line = token.line;
    return token;
  }
}

function isField(token: TemplateToken | undefined): boolean {
  return token?.kind === "field" && token.text !== ".";
}

/** A literal or the dot alone: it can have neither fields nor arguments. */
function isBare({ term, fields }: Operand): boolean {
  return fields.length === 0 && ["constant", "nil", "dot"].includes(term.kind);
}

function unexpected({ kind, text }: TemplateToken): TemplateError {
  return new TemplateError(`unexpected ${kind === "string" || kind === "character" ? kind : quote(text)}`);
}
