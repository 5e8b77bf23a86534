// Finding the expression in a string, and compiling it in its language.

import type { JsonPath } from "../../data/json.ts";
import { ExpressionSyntaxError } from "../../languages/errors.ts";
import { compileJmesPath } from "../../languages/jmespath/compile.ts";
import { EvaluationError } from "../../languages/jmespath/errors.ts";
import type { CompiledExpression } from "../../languages/jmespath/program.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { shorten } from "../../util/words.ts";

/** The language of an expression that names none. */
export type Compiler = "jp" | "cel";
export type SourceOf = (path: JsonPath) => Source;

/** What a compiled thing depends on. */
export interface ExpressionUsage {
  /** It has no expression. */
  isConstant: boolean;
  /** It calls the cluster, the clock or `random`, so its result can change while its inputs do not. */
  isVolatile: boolean;
  /** The variables that it reads and does not bind itself, without their `$`. CEL can compute further names. */
  variables: ReadonlySet<string>;
}

export interface Expression {
  text: string;
  language: Compiler;
  program: CompiledExpression;
  /** Finding a line can be slow, so it waits for a failure. */
  source(): Source;
}

/** What is inside `\text\`, `(text)` or `(language;text)`. Any other language than ours makes it plain text. */
export function unwrap(written: string, compiler: Compiler): { text: string; language?: Compiler } {
  const escaped = /^\\([^\n]+)\\$/.exec(written)?.[1];
  if (escaped !== undefined) return { text: escaped };
  const [, named = "default", text] = /^\((?:(\w+);)?([^\n]+)\)$/.exec(written) ?? [];
  if (text === undefined) return { text: written };
  return { text, language: named === "default" ? compiler : named === "jp" || named === "cel" ? named : undefined };
}

export const quoteExpression = (text: string) => `(${shorten(text.trim(), 200)})`;

/** Compiles the expressions of one tree or template, and adds up their needs. */
export class Compilation {
  readonly #variables = new Set<string>();
  #isConstant = true;
  #isVolatile = false;

  constructor(
    readonly sourceOf: SourceOf,
    readonly compiler: Compiler,
  ) {}

  get usage(): ExpressionUsage {
    return { isConstant: this.#isConstant, isVolatile: this.#isVolatile, variables: this.#variables };
  }

  async compile(text: string, language: Compiler, source: () => Source, bound: string[] = []): Promise<Expression> {
    let program: CompiledExpression;
    try {
      program = await (language === "jp"
        ? compileJmesPath(text)
        : (await import("../../languages/cel/chainsaw/compile.ts")).compileChainsawCel(text));
    } catch (error) {
      if (!(error instanceof ExpressionSyntaxError || error instanceof EvaluationError)) throw error;
      const column =
        error instanceof ExpressionSyntaxError ? `, column ${[...text.slice(0, error.at)].length + 1}` : "";
      const name = language === "jp" ? "JMESPath" : "CEL";
      throw new UserError(`${name} expression (${shorten(text, 200)})${column}: ${error.message}`, source());
    }
    this.#isConstant = false;
    this.#isVolatile ||= program.isVolatile;
    for (const { variable } of program.reads) {
      if (variable !== undefined && !bound.includes(variable)) this.#variables.add(variable);
    }
    return { text, language, program, source };
  }
}
