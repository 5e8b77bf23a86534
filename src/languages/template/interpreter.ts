// Walks a parsed template: its branches, loops and includes.

import { didYouMean } from "../../util/spelling.ts";
import { decodeUtf8, isValid, quote } from "../go/text.ts";
import { countNewlines } from "../yaml/lines.ts";
import { locate, TemplateError } from "./errors.ts";
import { deeper, evaluatePipeline, type TemplateContext } from "./expressions.ts";
import { show } from "./go/print.ts";
import { Dict, type GoValue, Integer, integerOf, isTrue, List, typeOf } from "./go/values.ts";
import { checkBytes, checkIterations, spend } from "./limits.ts";
import type { Templates } from "./parser.ts";
import { TemplateScope } from "./scope.ts";
import type { Branch, Include, Jump, Loop, TemplateNode } from "./syntax.ts";

type Flow = Jump["kind"] | undefined;

export function interpret(templates: Templates, name: string, data: GoValue): Rendered {
  const interpreter = new Interpreter(templates);
  interpreter.walk(templates.get(name) ?? [], { dot: data, scope: new TemplateScope(data), depth: 0 });
  return interpreter.output.finish();
}

class Interpreter {
  readonly output = new Output();
  #iterations = 0;

  constructor(private readonly templates: Templates) {}

  walk(nodes: TemplateNode[], context: TemplateContext): Flow {
    for (const node of nodes) {
      try {
        spend(1);
        const flow = this.#run(node, context);
        if (flow) return flow;
      } catch (error) {
        throw locate(error, node.line);
      }
    }
    return undefined;
  }

  #run(node: TemplateNode, context: TemplateContext): Flow {
    switch (node.kind) {
      case "text":
        this.output.write(node.text, node.line, "text");
        return undefined;
      case "print": {
        const value = evaluatePipeline(node.pipeline, context);
        if (node.pipeline.variables.length === 0) this.output.write(show(value ?? "<no value>"), node.line, "value");
        return undefined;
      }
      case "branch":
        return context.scope.block(() => this.#branch(node, context));
      case "range":
        return context.scope.block(() => this.#loop(node, context));
      case "template":
        return this.#include(node, context);
      default:
        return node.kind;
    }
  }

  #branch({ cases, movesDot, otherwise }: Branch, context: TemplateContext): Flow {
    for (const { pipeline, body } of cases) {
      const value = evaluatePipeline(pipeline, context);
      if (isTrue(value)) return this.walk(body, deeper(context, movesDot ? value : context.dot));
    }
    return this.walk(otherwise, deeper(context, context.dot));
  }

  #loop({ pipeline, body, otherwise }: Loop, context: TemplateContext): Flow {
    const { scope } = context;
    const source = evaluatePipeline(pipeline, context) ?? null;
    const variables = pipeline.variables.map((name) => scope.find(name));
    if (variables.length > 1 && integerOf(source) !== undefined) {
      throw new TemplateError("a range over an integer sets one variable, not two");
    }
    let ran = false;
    for (const [key, item] of entriesOf(source)) {
      ran = true;
      checkIterations(++this.#iterations);
      for (const [i, variable] of variables.entries()) variable.value = i === variables.length - 1 ? item : key;
      if (scope.block(() => this.walk(body, deeper(context, item))) === "break") break;
    }
    if (ran) return undefined;
    // In Go a `break` in the else part ends this range, while a `continue` reaches the one around it.
    return this.walk(otherwise, deeper(context, context.dot)) === "continue" ? "continue" : undefined;
  }

  #include({ name, pipeline }: Include, context: TemplateContext): Flow {
    const nodes = this.templates.get(name);
    if (!nodes) {
      throw new TemplateError(`the template ${quote(name)} is not defined${didYouMean(name, this.templates.keys())}`);
    }
    const dot = pipeline && evaluatePipeline(pipeline, context);
    return this.walk(nodes, { ...deeper(context, dot), scope: new TemplateScope(dot) });
  }
}

function* entriesOf(source: GoValue): Iterable<[GoValue, GoValue]> {
  const count = integerOf(source);
  if (source instanceof Dict) {
    yield* source.sorted();
  } else if (source instanceof List) {
    for (const [i, item] of source.items.entries()) yield [BigInt(i), item];
  } else if (count !== undefined && !(source instanceof Integer && source.name)) {
    for (let i = 0n; i < count; i++) yield [i, source instanceof Integer ? new Integer(source.type, i) : i];
  } else if (source !== null) {
    const hint = typeof source === "string" || count !== undefined || typeof source === "number";
    throw new TemplateError(`cannot range over a ${typeOf(source)}${hint ? "; for a count, convert it with int" : ""}`);
  }
}

export interface Rendered {
  text: string;
  /** The template line that produced a line of the output. Both count from 1. */
  sourceLine(renderedLine: number): number;
}

/** The rendered bytes, and for each of their lines the template line that wrote its first visible character. */
export class Output {
  #bytes = "";
  readonly #sourceLines = [1];
  #lineIsBlank = true;

  /** Each line of the template's own text moves on through the file; all lines of a value come from one action. */
  write(bytes: string, line: number, origin: "text" | "value"): void {
    checkBytes(this.#bytes.length + bytes.length);
    this.#bytes += bytes;
    const sourceLines = this.#sourceLines;
    if (this.#lineIsBlank) sourceLines[sourceLines.length - 1] = line;
    const newlines = countNewlines(bytes);
    for (let i = 1; i <= newlines; i++) sourceLines.push(origin === "text" ? line + i : line);
    const endsBlank = !/[^ \t\r]/.test(bytes.slice(bytes.lastIndexOf("\n") + 1));
    this.#lineIsBlank = endsBlank && (newlines > 0 || this.#lineIsBlank);
  }

  finish(): Rendered {
    const sourceLines = this.#sourceLines;
    const sourceLine = (line: number) => sourceLines[Math.min(line, sourceLines.length) - 1] ?? 1;
    if (!isValid(this.#bytes)) {
      const broken = this.#bytes.split("\n").findIndex((line) => !isValid(line)) + 1;
      throw new TemplateError("the output is not UTF-8: it has binary data or a cut character", sourceLine(broken));
    }
    return { text: decodeUtf8(this.#bytes), sourceLine };
  }
}
