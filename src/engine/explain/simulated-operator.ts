// An operator that is deployed to a simulated node looks ready, and does nothing.

import type { JsonMap } from "../../data/json.ts";
import { getList, getString } from "../../data/json.ts";
import { formatQuery, isBuiltIn, nameOf, queryFor } from "../../data/objects.ts";
import type { Scope } from "../scope.ts";
import { clusterOf } from "../scope.ts";
import { isOfAnotherCase } from "./other-cases.ts";

const namedAsOperator = /operator|controller|manager/i;
const maxCandidates = 20;

/** The cause to give if the case failed with nothing running that could have answered it. */
export async function simulatedOperator(scope: Scope, subject: JsonMap | undefined): Promise<string | undefined> {
  const { client, simulation } = clusterOf(scope);
  if (scope.run.options.operators || !(await simulation.exists())) return undefined;
  const custom = [...scope.written.values()]
    .map(({ query }) => query)
    .filter(({ apiVersion }) => !isBuiltIn(apiVersion));
  const [{ objects: pods }, resources] = await Promise.all([
    client.list({ apiVersion: "v1", kind: "Pod" }, scope.signal, 500),
    Promise.all(custom.slice(0, 5).map((query) => client.peek(query, scope.signal))),
  ]);
  const isCustom = custom.length > 0 || (subject !== undefined && !isBuiltIn(queryFor(subject).apiVersion));
  // Then a command has started the operator.
  const isAnswered = [subject, ...resources].some((one) =>
    getList(one, "metadata", "managedFields").some(
      (entry) => !/^(seatrial|kube.*|helm)$/.test(getString(entry, "manager") ?? ""),
    ),
  );
  const words = (pod: JsonMap) =>
    `${nameOf(pod)} ${getList(pod, "spec", "containers").map((one) => getString(one, "image"))}`;
  if (isAnswered) return undefined;
  const candidates = [
    ...pods.filter((one) => namedAsOperator.test(words(one))),
    ...pods.filter((one) => isCustom && getString(one, "spec", "serviceAccountName") !== "default"),
  ].slice(0, maxCandidates);
  const isOthers = await Promise.all(candidates.map((one) => isOfAnotherCase(one, scope)));
  const pod = candidates.find((_, i) => !isOthers[i]);
  if (!pod) return undefined;
  const name = formatQuery(queryFor(pod));
  return `the operator is only a simulated pod (${name}), which runs nothing; list it under controllers: to run it as a local process`;
}
