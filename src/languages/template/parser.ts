// Matches blocks with their ends, and collects the templates that a file defines.

import { quote, trimSpace } from "../go/text.ts";
import { ActionParser } from "./action-parser.ts";
import { locate, TemplateError } from "./errors.ts";
import { lex, type TemplateAction, type Text } from "./lexer.ts";
import { checkDepth } from "./limits.ts";
import { TemplateScope } from "./scope.ts";
import type { Branch, Include, Loop, TemplateNode } from "./syntax.ts";

export type Templates = Map<string, TemplateNode[]>;

/** The file's own text is the template called `name`. */
export function parseTemplate(source: string, name: string): Templates {
  return new Parser(lex(source)).file(name);
}

interface Opening {
  keyword: string;
  line: number;
}

/** Nodes up to an `else` or `end`, and that action with its keyword already read. */
interface Section {
  nodes: TemplateNode[];
  ending?: { keyword: string; action: ActionParser };
}

class Parser {
  readonly #pieces: Iterator<Text | TemplateAction>;
  readonly #templates: Templates = new Map();
  #scope = new TemplateScope();
  #loops = 0;
  #depth = 0;
  #action: ActionParser | undefined;

  constructor(pieces: (Text | TemplateAction)[]) {
    this.#pieces = pieces.values();
  }

  file(name: string): Templates {
    try {
      const { nodes, ending } = this.#section();
      if (ending) throw new TemplateError(`this {{${ending.keyword}}} belongs to no block`);
      this.#define(name, nodes, 1);
      return this.#templates;
    } catch (error) {
      throw locate(error, this.#action?.line);
    }
  }

  #section(): Section {
    const nodes: TemplateNode[] = [];
    for (let next = this.#pieces.next(); !next.done; next = this.#pieces.next()) {
      const piece = next.value;
      if (piece.kind === "text") {
        nodes.push(piece);
        continue;
      }
      const action = new ActionParser(piece, this.#scope, this.#depth);
      this.#action = action;
      const keyword = action.keyword();
      if (keyword === "end") action.expectEnd();
      if (keyword === "end" || keyword === "else") return { nodes, ending: { keyword, action } };
      if (keyword === "define") this.#definition(action, { keyword, line: piece.line });
      else if (keyword) nodes.push(this.#control(action, { keyword, line: piece.line }));
      else nodes.push({ kind: "print", pipeline: action.pipeline(), line: piece.line });
    }
    return { nodes };
  }

  #control(action: ActionParser, opening: Opening): TemplateNode {
    const { keyword, line } = opening;
    if (keyword === "break" || keyword === "continue") {
      action.expectEnd();
      if (this.#loops === 0) throw new TemplateError(`{{${keyword}}} must be inside a {{range}}`);
      return { kind: keyword, line };
    }
    if (keyword === "template" || keyword === "block") return this.#include(action, opening);
    return this.#scope.block(() => (keyword === "range" ? this.#loop(action, opening) : this.#branch(action, opening)));
  }

  #branch(first: ActionParser, opening: Opening): Branch {
    const { keyword, line } = opening;
    const branch: Branch = { kind: "branch", cases: [], movesDot: keyword === "with", otherwise: [], line };
    for (let action = first; ; ) {
      const pipeline = action.pipeline();
      const { nodes, ending } = this.#body(opening);
      branch.cases.push({ pipeline, body: nodes });
      if (ending.keyword === "end") return branch;
      action = ending.action;
      if (action.atEnd) return { ...branch, otherwise: this.#lastBody(opening) };
      if (action.keyword() !== keyword) throw new TemplateError(`expected {{else}} or {{else ${keyword} ...}}`);
    }
  }

  #loop(action: ActionParser, opening: Opening): Loop {
    const pipeline = action.pipeline(2);
    this.#loops++;
    const { nodes, ending } = this.#body(opening);
    this.#loops--;
    ending.action.expectEnd();
    const otherwise = ending.keyword === "else" ? this.#lastBody(opening) : [];
    return { kind: "range", pipeline, body: nodes, otherwise, line: opening.line };
  }

  #include(action: ActionParser, opening: Opening): Include {
    const name = action.templateName();
    const isBlock = opening.keyword === "block";
    const pipeline = action.atEnd && !isBlock ? undefined : action.pipeline();
    if (isBlock) this.#namedBody(name, opening);
    return { kind: "template", name, pipeline, line: opening.line };
  }

  #definition(action: ActionParser, opening: Opening): void {
    if (this.#depth > 0) throw new TemplateError("{{define}} cannot be inside another block");
    const name = action.templateName();
    action.expectEnd();
    this.#namedBody(name, opening);
  }

  #namedBody(name: string, opening: Opening): void {
    const [scope, loops] = [this.#scope, this.#loops];
    [this.#scope, this.#loops] = [new TemplateScope(), 0];
    this.#define(name, this.#lastBody(opening), opening.line);
    [this.#scope, this.#loops] = [scope, loops];
  }

  /** A blank definition is replaced by any other. */
  #define(name: string, nodes: TemplateNode[], line: number): void {
    const earlier = this.#templates.get(name);
    if (!earlier || isBlank(earlier)) this.#templates.set(name, nodes);
    else if (!isBlank(nodes)) throw new TemplateError(`the template ${quote(name)} is defined twice`, line);
  }

  #body({ keyword, line }: Opening): Required<Section> {
    checkDepth(++this.#depth);
    const { nodes, ending } = this.#section();
    this.#depth--;
    if (!ending) throw new TemplateError(`this {{${keyword}}} has no {{end}}`, line);
    return { nodes, ending };
  }

  #lastBody(opening: Opening): TemplateNode[] {
    const { nodes, ending } = this.#body(opening);
    if (ending.keyword === "end") return nodes;
    throw new TemplateError(`expected the {{end}} of the {{${opening.keyword}}} on line ${opening.line}, not {{else}}`);
  }
}

function isBlank(nodes: TemplateNode[]): boolean {
  return nodes.every((node) => node.kind === "text" && trimSpace(node.text) === "");
}
