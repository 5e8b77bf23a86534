// Bindings, outputs, variables of the environment, and the choice of a cluster.
import {
  type Bound,
  type Compiler,
  compileString,
  compileTemplate,
  compileTree,
  type Tree,
  timeoutsInfo,
} from "../../checks/tree/index.ts";
import type { Json } from "../../data/json.ts";
import { Failure } from "../../data/problem.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import type { Context, Late } from "./context.ts";
import { asWritten, fieldOf, given, itemsOf, type Part } from "./documents.ts";
import type { Options } from "./options.ts";
import type { OutputFields } from "./schema.ts";

/** Absent text is empty. */
export async function compileText(part: Part<string | undefined>, compiler: Compiler): Promise<Late<string>> {
  if (!part.fields) return async () => "";
  const template = await compileString(part.fields, part.at(), compiler);
  return ({ bindings, access }) => template.render(bindings, access);
}

export async function compileCheck(part: Part<unknown>, compiler: Compiler): Promise<Tree | undefined> {
  const { value, sourceOf } = asWritten(part);
  return value === null ? undefined : compileTree(value, sourceOf, compiler);
}

async function compileVariable(part: Part<OutputFields>, compiler: Compiler) {
  const { value, sourceOf } = asWritten(fieldOf(part, "value"));
  const name = await compileText(fieldOf(part, "name"), compiler);
  return {
    template: await compileTemplate(value, sourceOf, part.fields.compiler ?? compiler),
    match: await compileCheck(fieldOf(part, "match"), compiler),
    async nameIn(context: Context) {
      const text = await name(context);
      if (/^\w+$/.test(text)) return text;
      throw new UserError(`${JSON.stringify(text)} cannot name a variable`, part.at("name"));
    },
  };
}

/** An error in the tree is neither a yes nor a no, so it throws. */
export async function matches(tree: Tree, subject: Json, { bindings, access }: Context): Promise<boolean> {
  const outcome = await tree.matchWith(subject, bindings, access);
  if (outcome.verdict === "error") throw new Failure(...outcome.explain());
  return outcome.verdict === "matches";
}

export type Outputs = (context: Context, subject: Json) => Promise<[string, Bound][]>;

/** Each sees those before it. */
export async function compileOutputs(parts: Part<OutputFields>[], compiler: Compiler): Promise<Outputs> {
  const variables = await Promise.all(parts.map((part) => compileVariable(part, compiler)));
  return async (outer, subject) => {
    const bound: [string, Bound][] = [];
    let context = outer;
    for (const { match, nameIn, template } of variables) {
      if (match && !(await matches(match, subject, context))) continue;
      const pair: [string, Bound] = [
        await nameIn(context),
        await template.evaluate(context.bindings, subject, context.access),
      ];
      bound.push(pair);
      context = context.with(...pair);
    }
    return bound;
  };
}

export const withAll = (context: Context, bound: [string, Bound][]) =>
  bound.reduce((inner, pair) => inner.with(...pair), context);

export async function compileBindings(parts: Part<OutputFields>[], compiler: Compiler): Promise<Late<Context>> {
  const evaluate = await compileOutputs(parts, compiler);
  return async (context) => withAll(context, await evaluate(context, null));
}

export async function compileEnv(
  parts: Part<OutputFields>[],
  compiler: Compiler,
): Promise<Late<Record<string, string>>> {
  const variables = await Promise.all(parts.map((part) => compileVariable(part, compiler)));
  return async (context) => {
    const pairs = [];
    for (const { nameIn, template } of variables) {
      pairs.push([await nameIn(context), await template.renderText(context.bindings, context.access)]);
    }
    return Object.fromEntries(pairs);
  };
}

export interface EntryFields {
  cluster?: string;
  bindings?: OutputFields[];
}

/** What comes first in a test, a step or an operation: its timeouts, its cluster, then its bindings. */
export async function compileEntry(
  part: Part<EntryFields>,
  options: Options,
  bindings = itemsOf(fieldOf(part, "bindings")),
): Promise<Late<Context>> {
  const cluster = given(fieldOf(part, "cluster"));
  const choice = cluster && (await compileString(cluster.fields, cluster.at(), options.compiler));
  if (choice?.constant !== undefined) clusterNamed(choice.constant, options, part.at("cluster"));
  const bind = await compileBindings(bindings, options.compiler);
  return async (outer) => {
    const context = outer.with("timeouts", timeoutsInfo(options.timeouts));
    if (!choice) return bind(context);
    return bind(
      context.on(clusterNamed(await choice.render(context.bindings, context.access), options, part.at("cluster"))),
    );
  };
}

/** Chainsaw would run a script for an unknown cluster on whichever the environment names. */
function clusterNamed(name: string, { clusters }: Options, source: Source) {
  if (name === "" || clusters.has(name)) return clusters.get(name);
  const hint = didYouMean(name, clusters.keys()) || "; define it under clusters, or with --cluster";
  throw new UserError(`there is no cluster ${JSON.stringify(name)}${hint}`, source);
}
