// Looks around a failed step for its cause. Nothing here can change a verdict, and what cannot be read is left out.

import { getString, type JsonMap } from "../../data/json.ts";
import { formatObject, isBuiltIn, isTerminating, kindOf, queryFor, uidOf } from "../../data/objects.ts";
import type { Explanation, Problem } from "../../data/problem.ts";
import { withTimeout } from "../../util/time.ts";
import { listSome } from "../../util/words.ts";
import { clusterOf, type Scope } from "../scope.ts";
import { formatEvent, readEvents, subjectOf } from "./events.ts";
import { controllerLogs, podLogs } from "./logs.ts";
import { OwnerGraph } from "./owner-graph.ts";
import { simulatedOperator } from "./simulated-operator.ts";

const lookMs = 10_000;
const maxChains = 3;
const maxPods = 2;

export async function explainFailure(problems: Problem[], scope: Scope, withEvents: boolean): Promise<Explanation> {
  const found: Explanation = await withTimeout(lookMs, scope.signal, (signal) =>
    inCluster(problems, { ...scope, signal }, withEvents),
  ).catch(() => ({ sections: [] }));
  const { sections, complaint } = controllerLogs(scope);
  return { cause: found.cause ?? complaint, sections: [...found.sections, ...sections] };
}

function isAboutStatus({ differences = [], fields = [] }: Problem): boolean {
  return [...differences.map(({ path }) => path), ...fields].some(([top]) => top === "status");
}

async function inCluster(problems: Problem[], scope: Scope, withEvents: boolean): Promise<Explanation> {
  const { client } = clusterOf(scope);
  const { signal, run } = scope;
  const problem = problems.find(isAboutStatus) ?? problems.find(({ object }) => object);
  const subject = problem?.object && (await client.get(problem.object, signal).catch(() => undefined));
  const namespace = problem?.object?.namespace ?? scope.namespace;
  const [graph, events, simulated] = await Promise.all([
    OwnerGraph.read(client, namespace, subject, signal),
    withEvents ? readEvents(client, namespace, signal).catch(() => []) : [],
    problems.some(
      ({ message, differences, object }) =>
        differences ?? object ?? /does not exist|there is no|the command/.test(message),
    )
      ? simulatedOperator(scope, subject).catch(() => undefined)
      : undefined,
    // The logs below are cut short, which must not split a value that is masked only later.
    run.clusters.catchUpSecrets(namespace),
  ]);

  // Where other cases work too, only what belongs to the subject is ours to speak of.
  const isPrivate = !scope.namespaceIsShared && namespace === scope.namespace;
  const chain = subject ? graph.chainThrough(subject) : [];
  const chains = chain.length > 0 ? [chain] : isPrivate ? graph.allChains().slice(0, maxChains) : [];
  const related = [...chains.flat(), ...(subject ? graph.descendants(subject) : [])];
  const names = new Set(related.map(formatObject));
  const warnings = events.filter((event) => event.type === "Warning" && (isPrivate || names.has(subjectOf(event))));
  // Replicas tell the same story, so one speaks for all.
  const ownerOf = (pod: JsonMap) => getString(pod, "metadata", "ownerReferences", 0, "uid") ?? uidOf(pod);
  const allPods = related.filter((one) => kindOf(one) === "Pod");
  const pods = allPods.filter((pod, i) => allPods.findIndex((other) => ownerOf(other) === ownerOf(pod)) === i);
  const logs = await Promise.all(pods.slice(0, maxPods).map((pod) => podLogs(client, pod, scope)));

  const cause = simulated ?? (problem && isAboutStatus(problem) ? causeIn(chain, graph, warnings, scope) : undefined);
  const drawn = chains.flatMap((links) =>
    links.map((one, i) => `${i > 0 ? `${"  ".repeat(i - 1)}└ ` : ""}${graph.describe(one)}`),
  );
  const isSaidAlready = drawn.length === 1 && [cause, ...problems.map(({ message }) => message)].includes(drawn[0]);
  const sections = [
    {
      title: chain.length > 0 ? "held up by" : "not ready in this namespace",
      lines: isSaidAlready ? [] : drawn,
    },
    { title: "warnings", lines: warnings.map(formatEvent), shown: 5 },
    ...logs.flat(),
  ];
  return { cause, sections: sections.filter(({ lines }) => lines.length > 0) };
}

function causeIn(chain: JsonMap[], graph: OwnerGraph, warnings: JsonMap[], scope: Scope): string | undefined {
  const end = chain.at(-1);
  if (!end) return undefined;
  const state = graph.describe(end);
  if (kindOf(end) === "Pod" && !/ContainerCreating|not ready$/.test(state)) return state;
  // The status of anything else says that it waits, and an Event or its controller says what for.
  const warning = warnings.findLast((event) => subjectOf(event) === formatObject(end));
  const reason = warning ? `${warning.reason}: ${warning.message ?? warning.note}` : controllerLogs(scope).complaint;
  if (reason) return `${state}; ${reason}`;
  const owned = graph.descendants(end).slice(1);
  if (owned.length === 0 || isTerminating(end) || isBuiltIn(queryFor(end).apiVersion)) return state;
  return `${formatObject(end)} is not ready, though what it owns is (${listSome(owned.map(formatObject), 2)}); its status may be stale`;
}
