// Looks around a failed step for its cause. Nothing here can change a verdict, and what cannot be read is left out.

import { getString, type JsonMap } from "../../data/json.ts";
import { formatObject, isBuiltIn, isTerminating, kindOf, queryFor, uidOf } from "../../data/objects.ts";
import type { Explanation, Problem } from "../../data/problem.ts";
import type { Workload } from "../../diagnose/diagnose.ts";
import { diagnose } from "../../diagnose/diagnose.ts";
import { withTimeout } from "../../util/time.ts";
import { listSome } from "../../util/words.ts";
import { clusterOf, type Scope } from "../scope.ts";
import { formatEvent, readEvents, subjectOf } from "./events.ts";
import { evidenceOf, readSubjects } from "./evidence.ts";
import { controllerLogs, podLogs } from "./logs.ts";
import { readOperatorPods } from "./operator-pod.ts";
import { OwnerGraph } from "./owner-graph.ts";
import { simulatedOperator } from "./simulated-operator.ts";

const lookMs = 10_000;
const maxChains = 3;
const maxPods = 2;

export async function explainFailure(problems: Problem[], scope: Scope, withEvents: boolean): Promise<Explanation> {
  return withTimeout(lookMs, scope.signal, (signal) => inCluster(problems, { ...scope, signal }, withEvents)).catch(
    () => ({
      cause: scope.cluster ? undefined : diagnose(evidenceOf(scope, problems)),
      sections: controllerLogs(scope, []),
    }),
  );
}

/** Only the cause, since a cleanup's problems already list what is left. */
export async function explainCleanup(problems: Problem[], scope: Scope): Promise<Explanation | undefined> {
  if (scope.signal.aborted || !scope.run.clusters.exists(undefined)) return undefined;
  const { cause } = await explainFailure(problems, scope, false);
  return cause === undefined ? undefined : { cause, sections: [] };
}

function isAboutStatus({ differences = [], fields = [] }: Problem): boolean {
  return [...differences.map(({ path }) => path), ...fields].some(([top]) => top === "status");
}

async function inCluster(problems: Problem[], scope: Scope, withEvents: boolean): Promise<Explanation> {
  const { client } = clusterOf(scope);
  const { signal, run } = scope;
  const problem = problems.find(isAboutStatus) ?? problems.find(({ object }) => object);
  const subjects = await readSubjects([...new Set([problem ?? [], problems].flat())], scope);
  const subject = subjects.find((one) => one.problem === problem)?.object;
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
  const [operatorPods, ...logs] = await Promise.all([
    run.options.operators ? [] : readOperatorPods([...graph.all, ...(subject ? [subject] : [])], scope),
    ...pods.slice(0, maxPods).map((pod) => podLogs(client, pod, scope)),
  ]);

  const evidence = evidenceOf(scope, problems, subjects, graph.all);
  evidence.controllers.push(...operatorPods.map(({ activity }) => activity));
  const workload = problem && isAboutStatus(problem) ? heldUpBy(chain, graph, warnings) : undefined;
  const cause = (operatorPods.length === 0 && !workload?.isStuck && simulated) || diagnose(evidence, workload);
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
    ...controllerLogs(scope, operatorPods),
  ];
  return { cause, sections: sections.filter(({ lines }) => lines.length > 0) };
}

function heldUpBy(chain: JsonMap[], graph: OwnerGraph, warnings: JsonMap[]): Workload | undefined {
  const end = chain.at(-1);
  if (!end) return undefined;
  const state = graph.describe(end);
  if (kindOf(end) === "Pod" && !/ContainerCreating|not ready$/.test(state)) return { text: state, isStuck: true };
  // The status of anything else says that it waits, and an Event says what for.
  const warning = warnings.findLast((event) => subjectOf(event) === formatObject(end));
  if (warning) return { text: `${state}; ${warning.reason}: ${warning.message ?? warning.note}`, isStuck: true };
  const owned = graph.descendants(end).slice(1);
  const isWorkload = isBuiltIn(queryFor(end).apiVersion);
  if (owned.length === 0 || isTerminating(end) || isWorkload) return { text: state, isStuck: isWorkload };
  const ready = listSome(owned.map(formatObject), 2);
  const text = `${formatObject(end)} is not ready, though what it owns is (${ready}); its status may be stale`;
  return { text, isStuck: false };
}
