// Templates: any value in which a whole string may be an expression. Keys are never evaluated.

import { getKey, isMap, type Json, type JsonMap, type JsonPath, setKey } from "../../data/json.ts";
import { Failure } from "../../data/problem.ts";
import { EvaluationError } from "../../languages/jmespath/errors.ts";
import { toJson } from "../../languages/jmespath/json.ts";
import { type ClusterAccess, JpSession } from "../../languages/jmespath/run.ts";
import { type JpValue, jpTypeOf, Named, nilList, TypedMap } from "../../languages/jmespath/values.ts";
import type { Source } from "../../util/errors.ts";
import { type Bindings, type Bound, fromCluster } from "./bindings.ts";
import { Evaluation } from "./evaluation.ts";
import {
  Compilation,
  type Compiler,
  type Expression,
  type ExpressionUsage,
  type SourceOf,
  unwrap,
} from "./expression.ts";
import { partOf, showBound } from "./secrets.ts";

/** An expression's `@` is the part of `current` at the same path as the expression. Each method throws a Failure. */
export interface Template extends ExpressionUsage {
  /** A binding's value, where `current` is null, or an output's. */
  evaluate(bindings: Bindings, current: Json, access?: ClusterAccess): Promise<Bound>;
  render(bindings: Bindings, current: Json, access?: ClusterAccess): Promise<Json>;
  /** A template that is a map, with itself for `current`. */
  renderManifest(bindings: Bindings, access?: ClusterAccess): Promise<JsonMap>;
  /** `current` with the result merged into it. */
  renderOnto(bindings: Bindings, current: JsonMap, access?: ClusterAccess): Promise<JsonMap>;
  /** The result must be text. */
  renderText(bindings: Bindings, access?: ClusterAccess): Promise<string>;
}

export interface StringTemplate extends ExpressionUsage {
  /** The text, if it is no expression. An escape has lost its backslashes. */
  constant?: string;
  /** The result must be text. */
  render(bindings: Bindings, access?: ClusterAccess): Promise<string>;
}

interface Filling {
  bindings: Bindings;
  run: JpSession;
  /** A binding's numbers are all floats. A manifest's must stay exact. */
  floats: boolean;
  evaluations: Evaluation[];
}
type Fill = (current: Bound, filling: Filling) => JpValue;

const nothing: Bound = { value: null, isSecret: false };

function evaluate(expression: Expression, current: Bound, bindings: Bindings, run: JpSession): Evaluation {
  const evaluation = new Evaluation(expression, current, bindings, run);
  if (evaluation.error) throw new Failure(evaluation.problem(`failed: ${evaluation.error.message}`));
  return evaluation;
}

async function settle<T>(
  access: ClusterAccess | undefined,
  source: () => Source,
  work: (run: JpSession) => T,
): Promise<T> {
  try {
    return await new JpSession(access).settle(work);
  } catch (error) {
    throw error instanceof EvaluationError ? new Failure({ message: error.message, source: source() }) : error;
  }
}

class TemplateCompiler extends Compilation {
  async fill(written: Json, path: JsonPath): Promise<Fill> {
    if (typeof written === "object" && written !== null) return this.#container(written, path);
    const { text = "", language = undefined } = typeof written === "string" ? unwrap(written, this.compiler) : {};
    if (!language) return (_current, { floats }) => (floats && typeof written === "bigint" ? Number(written) : written);
    const expression = await this.compile(text, language, () => this.sourceOf(path));
    return (current, { bindings, run, evaluations }) => {
      const evaluation = evaluate(expression, current, bindings, run);
      evaluations.push(evaluation);
      return evaluation.value;
    };
  }

  async #container(written: Json[] | JsonMap, path: JsonPath): Promise<Fill> {
    const isList = Array.isArray(written);
    const parts: [string | number, Fill][] = [];
    for (const [key, item] of isList ? written.entries() : Object.entries(written)) {
      parts.push([key, await this.fill(item, [...path, key])]);
    }
    return (current, filling) => {
      const { value } = current;
      if (value !== null && (isList ? !Array.isArray(value) : parts.length > 0 && !(value instanceof Map))) {
        const message = `${isList ? "a list" : "a map"} cannot be filled from ${jpTypeOf(value)}; use one expression for all of it`;
        throw new Failure({ message, source: this.sourceOf(path) });
      }
      const filled = parts.map(([key, fill]) => [String(key), fill(partOf(current, key) ?? nothing, filling)] as const);
      if (!isList) return new TypedMap("written", filled);
      return filled.length === 0 ? nilList : filled.map(([, item]) => item);
    };
  }
}

export function mergeMaps(base: JsonMap, patch: JsonMap): JsonMap {
  const merged = { ...base };
  for (const [key, value] of Object.entries(patch)) {
    const old = getKey(base, key);
    setKey(merged, key, isMap(old) && isMap(value) ? mergeMaps(old, value) : value);
  }
  return merged;
}

export async function compileTemplate(written: Json, sourceOf: SourceOf, compiler: Compiler): Promise<Template> {
  const compilation = new TemplateCompiler(sourceOf, compiler);
  const fill = await compilation.fill(written, []);
  const source = () => sourceOf([]);
  const filling = <T>(floats: boolean, finish: (value: JpValue, evaluations: Evaluation[]) => T) => {
    return (bindings: Bindings, current: Json, access?: ClusterAccess) =>
      settle(access, source, (run) => {
        const evaluations: Evaluation[] = [];
        return finish(fill(fromCluster(current), { bindings, run, floats, evaluations }), evaluations);
      });
  };
  const render = filling(false, toJson);
  const renderMap = async (bindings: Bindings, current: Json, access?: ClusterAccess) => {
    const result = await render(bindings, current, access);
    if (!isMap(written) || !isMap(result))
      throw new Failure({ message: "this template must be a map", source: source() });
    return result;
  };
  const renderText = filling(true, (value, [evaluation]) => {
    const text = value instanceof Named ? value.written.text : value;
    if (typeof text === "string") return text;
    if (typeof written === "string" && evaluation) throw notText(evaluation);
    throw new Failure({
      message: `this value must be text, not ${jpTypeOf(value)}; put it in quotes`,
      source: source(),
    });
  });
  return {
    ...compilation.usage,
    evaluate: filling(true, (value, evaluations) => ({ value, isSecret: evaluations.some((one) => one.isSecret) })),
    render,
    renderManifest: (bindings, access) => renderMap(bindings, written, access),
    renderOnto: async (bindings, current, access) => mergeMaps(current, await renderMap(bindings, current, access)),
    renderText: (bindings, access) => renderText(bindings, null, access),
  };
}

function notText(evaluation: Evaluation): Failure {
  return new Failure(
    evaluation.problem(`gave ${showBound(evaluation)}, which is ${jpTypeOf(evaluation.value)}, not text`),
  );
}

export async function compileString(written: string, source: Source, compiler: Compiler): Promise<StringTemplate> {
  const compilation = new Compilation(() => source, compiler);
  const { text, language } = unwrap(written, compiler);
  if (!language) return { ...compilation.usage, constant: text, render: async () => text };
  const expression = await compilation.compile(text, language, () => source);
  return {
    ...compilation.usage,
    async render(bindings, access) {
      const evaluation = await settle(access, expression.source, (run) => evaluate(expression, nothing, bindings, run));
      if (typeof evaluation.value !== "string") throw notText(evaluation);
      return evaluation.value;
    },
  };
}
