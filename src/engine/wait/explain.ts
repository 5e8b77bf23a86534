// Says why a check does not hold, looking a little wider than the check did.

import { formatQuery, type Query } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import { UnservedKindError } from "../../kube/errors.ts";
import type { ObjectCheck, View } from "../../plan/checks.ts";
import { messageOf } from "../../util/errors.ts";
import { withTimeout } from "../../util/time.ts";
import type { Observer, ObserverOptions, Snapshot } from "./observer.ts";

const maxNearby = 200;
const widerLookMs = 3000;

export async function explainCheck(
  check: ObjectCheck,
  observer: Observer,
  snapshot: Snapshot,
  options: ObserverOptions,
): Promise<Problem[]> {
  const answers = observer.views(check, snapshot);
  const problems = Array.isArray(answers)
    ? check.explain(await Promise.all(answers.map(({ query, view }) => widen(query, view, options))))
    : [{ message: unanswered(answers.query, answers.error) }];
  return problems.map((problem) => ({ ...problem, source: problem.source ?? check.source }));
}

function unanswered(query: Query, error: unknown): string {
  if (error instanceof UnservedKindError) return error.message;
  return `cannot read ${formatQuery({ ...query, namespace: undefined })}: ${messageOf(error)}`;
}

async function widen(query: Query, view: View, { client, signal, onObject }: ObserverOptions): Promise<View> {
  if (view.objects.length > 0 || (query.name === undefined && query.labels === undefined)) return view;
  const wider = { ...query, name: undefined, labels: undefined };
  const nearby = await withTimeout(widerLookMs, signal, (bounded) => client.list(wider, bounded, maxNearby)).then(
    ({ objects }) => objects,
    () => [],
  );
  for (const object of nearby) onObject?.(object);
  return { objects: [], nearby };
}
