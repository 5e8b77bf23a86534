// `expect`: checks on the server's answer, which take the place of "it must succeed".
import { Bindings, type Compiler } from "../../../checks/tree/index.ts";
import { UserError } from "../../../data/errors.ts";
import type { JsonMap } from "../../../data/json.ts";
import type { Problem } from "../../../data/problem.ts";
import { compileCheck, matches } from "../bindings.ts";
import { Context } from "../context.ts";
import { fieldOf, type Part } from "../documents.ts";
import type { ExpectFields } from "../schema.ts";

/** Gives nothing if no entry applies to the object. */
export type Expect = (context: Context, object: JsonMap, error: string | undefined) => Promise<Problem[] | undefined>;

export async function compileExpect(parts: Part<ExpectFields>[], compiler: Compiler): Promise<Expect> {
  const entries = await Promise.all(
    parts.map(async (part) => {
      const check = await compileCheck(fieldOf(part, "check"), compiler);
      if (!check) throw new UserError("an entry of expect needs a check", part.at());
      return { check, match: await compileCheck(fieldOf(part, "match"), compiler), source: part.at() };
    }),
  );
  return async (context, object, error) => {
    const { bindings, access, runtime } = context.with("error", error ?? null);
    const unbound = new Context(context.link, Bindings.empty, context.cluster);
    const applying = [];
    for (const entry of entries)
      if (!entry.match || (await matches(entry.match, object, unbound))) applying.push(entry);
    if (applying.length === 0) return undefined;
    const problems: Problem[] = [];
    for (const { check } of applying) {
      const outcome = await check.matchWith(object, bindings, access);
      if (outcome.verdict !== "matches") problems.push(...outcome.explain());
    }
    if (error !== undefined && problems.length === 0 && !applying.some(({ check }) => check.variables.has("error"))) {
      runtime.warn(`the server refused, and this passes because no check reads $error: ${error}`, applying[0]?.source);
    }
    return problems;
  };
}
