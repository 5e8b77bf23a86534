// CEL expressions over named objects, all of which must exist.

import { formatPath, type JsonMap } from "../data/json.ts";
import { type Query, queryFor } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import { formatField } from "../data/values.ts";
import type { CelProgram } from "../languages/cel/compile.ts";
import type { ObjectCheck, View } from "../plan/checks.ts";
import type { Source } from "../util/errors.ts";
import { explainMissing } from "./match.ts";
import { staleProblem } from "./stale.ts";

export interface CelVariable {
  name: string;
  query: Query;
  source: Source;
}

export interface Expression {
  text: string;
  program: CelProgram;
  source: Source;
}

export function expressionsHold(variables: CelVariable[], all: Expression[], any: Expression[]): ObjectCheck {
  const bind = (views: View[]): Record<string, JsonMap> =>
    Object.fromEntries(variables.map(({ name }, i) => [name, views[i]?.objects[0] ?? {}]));
  const expressions = [...all, ...any];
  const texts = variables.map(({ name }) => {
    const readers = expressions.filter(({ program }) => program.variables.includes(name));
    return readers.flatMap(({ text }) => (/\bstatus\b/.test(text) ? text : [])).join("\n");
  });
  const stale = (views: View[]) =>
    views.flatMap((view, i) => {
      const reads = expressions.flatMap(({ program }) => program.reads(bind(views)));
      const readsStatus = reads.some(({ variable, path }) => variable === variables[i]?.name && path[0] === "status");
      return (readsStatus && staleProblem(view.objects, view, texts[i] ?? "", "any")) || [];
    });
  return {
    type: "objects",
    statusText: texts.join("\n"),
    reads: () =>
      [...all, ...any].flatMap(({ program, text }) =>
        program.reads({}).flatMap(({ variable, path }) => {
          const query = variables.findLast(({ name }) => name === variable)?.query;
          return query ? { ...query, path, expression: text } : [];
        }),
      ),
    isAbsence: all.concat(any).some(({ text }) => /!\s*has\s*\(/.test(text)),
    source: variables[0]?.source,
    queries: variables.map(({ query }) => query),
    judge: (views) => {
      if (views.some((view) => view.objects.length === 0)) return "pending";
      const bindings = bind(views);
      const holds = ({ program }: Expression) => program.evaluate(bindings).holds;
      if (!all.every(holds) || (any.length > 0 && !any.some(holds))) return "pending";
      return stale(views).length > 0 ? "stale" : "holds";
    },
    explain: (views) => {
      const missing = variables.flatMap(({ query, source }, i) => {
        const view = views[i];
        return view?.objects.length === 0 ? [{ ...explainMissing(query, view), source }] : [];
      });
      if (missing.length > 0) return missing;
      const bindings = bind(views);
      const alternatives = any.flatMap((one) => explain(one, bindings, any.length > 1 ? "no alternative holds: " : ""));
      return [
        ...all.flatMap((one) => explain(one, bindings, "")),
        ...(alternatives.length === any.length ? alternatives : []),
        ...stale(views),
      ];
    },
  };
}

function explain({ text, program, source }: Expression, bindings: Record<string, JsonMap>, lead: string): Problem[] {
  const result = program.evaluate(bindings);
  if (result.holds) return [];
  const reads = program.reads(bindings);
  const notes = reads.map(({ variable, path, value }) => {
    const shown = formatField(queryFor(bindings[variable] ?? {}), path, value);
    return `${formatPath([variable, ...path])} is ${shown}`;
  });
  const subject = bindings[program.variables[0] ?? ""];
  const fields = reads.filter(({ variable }) => variable === program.variables[0]).map(({ path }) => path);
  const expression = text.trim().replace(/(?<!\s)\s*\n\s*/g, " ");
  const message = `${lead}\`${expression}\`: ${result.reason}`;
  return [{ message, source, object: subject && queryFor(subject), fields, notes }];
}
