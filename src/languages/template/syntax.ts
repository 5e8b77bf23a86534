import type { GoValue } from "./go/values.ts";
import type { Text } from "./lexer.ts";

export type TemplateNode = Text | Print | Branch | Loop | Jump | Include;

export interface Print {
  kind: "print";
  pipeline: Pipeline;
  line: number;
}

export interface Branch {
  kind: "branch";
  /** The `if` or `with`, then each `else if` or `else with`. */
  cases: { pipeline: Pipeline; body: TemplateNode[] }[];
  movesDot: boolean;
  otherwise: TemplateNode[];
  line: number;
}

export interface Loop {
  kind: "range";
  pipeline: Pipeline;
  body: TemplateNode[];
  otherwise: TemplateNode[];
  line: number;
}

export interface Jump {
  kind: "break" | "continue";
  line: number;
}

export interface Include {
  kind: "template";
  name: string;
  pipeline?: Pipeline;
  line: number;
}

export interface Pipeline {
  variables: string[];
  /** `=` as opposed to `:=`. */
  assigns: boolean;
  commands: TemplateCommand[];
}

export type TemplateCommand = [Operand, ...Operand[]];

/** A term and the chain of fields after it: `.Vars.a` is the dot with two fields. */
export interface Operand {
  term: Term;
  fields: string[];
  line: number;
}

export type Term =
  | NumberConstant
  | { kind: "dot" | "nil" }
  | { kind: "variable" | "function"; name: string }
  | { kind: "group"; pipeline: Pipeline };

/** A number has no type until it is used: `2.0` is a float64 by itself, yet suits a parameter of type int. */
export interface NumberConstant {
  kind: "constant";
  /** Absent for an integer too large for an int. */
  value?: GoValue;
  asInteger?: bigint;
  asFloat?: number;
}
