import { type Expression, expressionsHold } from "../../checks/expressions.ts";
import type { ObjectCheck } from "../../plan/checks.ts";
import { UserError } from "../../util/errors.ts";
import type { Decoded } from "./fields.ts";
import type { AssertFields } from "./schema.ts";

export async function toCelChecks({ fields, at }: Decoded<AssertFields>): Promise<ObjectCheck[]> {
  const { resourceRefs = [], assertAll = [], assertAny = [] } = fields;
  const variables = resourceRefs.map(({ apiVersion, kind, name, namespace, ref }, i) => {
    const source = at("resourceRefs", i);
    if (!apiVersion || !kind || !name || !ref) {
      const missing = Object.entries({ apiVersion, kind, name, ref }).filter(([, value]) => !value);
      throw new UserError(`this resourceRef needs ${missing.map(([field]) => field).join(" and ")}`, source);
    }
    return { name: ref, source, query: { apiVersion, kind, name, namespace: namespace || undefined } };
  });
  if (assertAll.length + assertAny.length === 0)
    return variables.length > 0 ? [expressionsHold(variables, [], [])] : [];

  const { compileCel } = await import("../../languages/cel/compile.ts");
  const names = [...new Set(variables.map(({ name }) => name))];
  const compile = (field: "assertAll" | "assertAny"): Expression[] =>
    (fields[field] ?? []).map(({ celExpr: text }, i) => {
      const source = at(field, i, "celExpr");
      if (!text) throw new UserError("this entry needs a celExpr", source);
      return { text, source, program: compileCel(text, names, source) };
    });
  return [expressionsHold(variables, compile("assertAll"), compile("assertAny"))];
}
