// `expect`: checks on the server's answer, which take the place of "it must succeed".

import { Bindings, type Compiler } from "../../../checks/tree/index.ts";
import type { JsonMap } from "../../../data/json.ts";
import { formatObject } from "../../../data/objects.ts";
import type { Problem } from "../../../data/problem.ts";
import type { Operation } from "../../../plan/plan.ts";
import { UserError } from "../../../util/errors.ts";
import { compileCheck, matches } from "../bindings.ts";
import { Context } from "../context.ts";
import { fieldOf, type Part } from "../documents.ts";
import type { ExpectFields } from "../schema.ts";
import type { ObjectAction, ObjectActions } from "./action.ts";

export interface Expect {
  /** Gives nothing if no entry applies to the object. */
  judge(context: Context, object: JsonMap, error: string | undefined): Promise<Problem[] | undefined>;
  /** Makes an operation's last action fail if some `expect` entry applied to none of its objects. */
  requireJudged(actions: ObjectActions): ObjectActions;
}

export async function compileExpect(parts: Part<ExpectFields>[], compiler: Compiler): Promise<Expect> {
  const entries = await Promise.all(
    parts.map(async (part) => {
      const check = await compileCheck(fieldOf(part, "check"), compiler);
      if (!check) throw new UserError("an entry of expect needs a check", part.at());
      return { check, match: await compileCheck(fieldOf(part, "match"), compiler), source: part.at() };
    }),
  );
  const unjudged = new Set<(typeof entries)[number]>();
  const judge: Expect["judge"] = async (context, object, error) => {
    const { bindings, access } = context.with("error", error ?? null);
    const unbound = new Context(context.link, Bindings.empty, context.cluster);
    const applying = [];
    for (const entry of entries)
      if (!entry.match || (await matches(entry.match, object, unbound))) applying.push(entry);
    if (applying.length === 0) return undefined;
    for (const entry of applying) unjudged.delete(entry);
    const problems: Problem[] = [];
    for (const { check } of applying) {
      const outcome = await check.matchWith(object, bindings, access);
      if (outcome.verdict !== "matches") problems.push(...outcome.explain());
    }
    if (error !== undefined && problems.length === 0 && !applying.some(({ check }) => check.variables.has("error"))) {
      const advice = "if it must, add ($error != null): true to the check";
      return [
        { message: `the server refused ${formatObject(object)}: ${error}; ${advice}`, source: applying[0]?.source },
      ];
    }
    return problems;
  };
  const requireAll = async (): Promise<Operation[]> => {
    const [entry] = unjudged;
    if (!entry) return [];
    throw new UserError(
      "this expect was never judged: it applied to no object of the operation; correct its match, or remove it",
      entry.source,
    );
  };
  const requireJudged: Expect["requireJudged"] = (actionsOf) => async (context) => {
    const actions = await actionsOf(context);
    for (const entry of entries) unjudged.add(entry);
    const last = actions.at(-1);
    if (!last || entries.length === 0) return actions;
    const build: ObjectAction["build"] = async (inner, keep) => [
      ...(await last.build(inner, keep)),
      inner.link.defer(last.source, requireAll),
    ];
    return actions.with(-1, { ...last, build });
  };
  return { judge, requireJudged };
}
