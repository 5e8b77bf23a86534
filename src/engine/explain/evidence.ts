// Gathers what the run knows about a step, for its diagnosis.
import type { JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import { formatCauses, lastingCauses } from "../../diagnose/diagnose.ts";
import type { Evidence, Subject } from "../../diagnose/evidence.ts";
import { now } from "../../util/clock.ts";
import { knownObject } from "../known-object.ts";
import { madeUpNamesIn } from "../namespace-names.ts";
import { clusterOf, type Scope } from "../scope.ts";

const lookEveryMs = 500;
const maxSubjects = 5;

const namesOf = (query: Query, scope: Scope) => knownObject(query, clusterOf(scope).client, scope.namespace);

export async function readSubjects(problems: Problem[], scope: Scope): Promise<Subject[]> {
  const subjects = problems
    .flatMap((problem) => {
      const query = problem.object ?? problem.missing;
      return query ? namesOf(query, scope).map((name) => ({ problem, query, name })) : [];
    })
    .slice(0, maxSubjects)
    .map(async ({ problem, query, name }) => {
      const reading =
        problem.object && clusterOf(scope).client.get({ ...query, namespace: name.namespace }, scope.signal);
      return { problem, name, object: await reading };
    });
  return (await Promise.allSettled(subjects)).flatMap((one) => (one.status === "fulfilled" ? one.value : []));
}

export function evidenceOf(
  scope: Scope,
  problems: Problem[] = [],
  subjects: Subject[] = [],
  objects: JsonMap[] = [],
): Evidence {
  const { namespace, caseStartedAt, stepStartedAt, run } = scope;
  const stepWrites = scope.writes.objects
    .filter(({ at }) => at >= stepStartedAt)
    .flatMap(({ query, isDeletion }) => namesOf(query, scope).map((name) => ({ ...name, isDeletion })));
  const warnedWrites = scope.writes.objects.flatMap(({ query, warnings = [] }) =>
    warnings.length > 0 ? namesOf(query, scope).map((name) => ({ ...name, warnings })) : [],
  );
  const named = [...stepWrites, ...subjects.map(({ name }) => name)];
  return {
    // The controllers know only the run's own cluster.
    controllers: clusterOf(scope).server === run.clusters.own.server ? [...(run.options.activities ?? [])] : [],
    ...{ namespace, caseStartedAt, stepStartedAt, now: now(), stepWrites, warnedWrites, problems, subjects, objects },
    isForeign: (...texts) => {
      const names = texts.flatMap((text) => madeUpNamesIn(text ?? ""));
      return names.length > 0 && !texts.some((text) => text?.includes(namespace));
    },
    isOwn: (object) =>
      object.namespace === namespace ||
      !!object.name?.includes(namespace) ||
      named.some((one) => one.namespace === object.namespace && (one.namespace || one.name === object.name)),
  };
}

/** Announces each lasting cause once, until the returned function is called. */
export function announceCauses(scope: Scope): () => void {
  const { case: id, run } = scope;
  if (id === undefined || !run.options.activities?.length || scope.cluster) return () => {};
  const announced = new Set<string>();
  const timer = setInterval(() => {
    const fresh = lastingCauses(evidenceOf(scope)).filter(({ key }) => !announced.has(key));
    for (const { key } of fresh) announced.add(key);
    const cause = formatCauses(fresh.slice(0, 3));
    if (cause) run.emit({ type: "cause-found", case: id, cause });
  }, lookEveryMs);
  return () => clearInterval(timer);
}
