// The built-in kinds that have rules of their own in kstatus, besides Pod.

import { getKey, getString, type JsonMap } from "../../data/json.ts";
import { conditionOf } from "../../data/objects.ts";
import { podReadiness } from "./pod.ts";
import { describeCondition, failed, numberAt, pending, type Readiness, ready, reasonIn } from "./state.ts";

/** Pending with the first of these status counters that is below the number wanted. */
function reaching(object: JsonMap, wanted: number, counters: Record<string, string>): Readiness | undefined {
  for (const [field, what] of Object.entries(counters)) {
    const actual = numberAt(object, "status", field) ?? 0;
    if (actual < wanted) return pending(`${actual} of ${wanted} pods are ${what}`);
  }
  return undefined;
}

function withoutSurplus(object: JsonMap, wanted: number): Readiness | undefined {
  const surplus = (numberAt(object, "status", "replicas") ?? 0) - wanted;
  return surplus > 0 ? pending(`${surplus} more than the ${wanted} pods wanted still exist`) : undefined;
}

function unseen(object: JsonMap): Readiness | undefined {
  const isSeen = numberAt(object, "status", "observedGeneration") !== undefined;
  return isSeen ? undefined : pending("no controller has seen it");
}

function cannotCreate(object: JsonMap): Readiness | undefined {
  const failure = conditionOf(object, "ReplicaFailure", "True");
  return failure === undefined ? undefined : pending(reasonIn(failure));
}

const replicasOf = (object: JsonMap) => numberAt(object, "spec", "replicas") ?? 1;

function deployment(object: JsonMap): Readiness {
  const progress = conditionOf(object, "Progressing");
  if (getString(progress, "reason") === "ProgressDeadlineExceeded") return failed(reasonIn(progress));
  const wanted = replicasOf(object);
  const counters = {
    replicas: "created",
    availableReplicas: "available",
    updatedReplicas: "updated",
    readyReplicas: "ready",
  };
  const unmet =
    unseen(object) ?? cannotCreate(object) ?? reaching(object, wanted, counters) ?? withoutSurplus(object, wanted);
  if (unmet) return unmet;
  const hasDeadline = (numberAt(object, "spec", "progressDeadlineSeconds") ?? Infinity) < 2 ** 31 - 1;
  if (hasDeadline && getString(progress, "reason") !== "NewReplicaSetAvailable")
    return pending("its rollout is in progress");
  return conditionOf(object, "Available", "True") ? ready : pending("it is not available");
}

function replicaSet(object: JsonMap): Readiness {
  const wanted = replicasOf(object);
  const counters = { fullyLabeledReplicas: "created", availableReplicas: "available", readyReplicas: "ready" };
  return cannotCreate(object) ?? reaching(object, wanted, counters) ?? withoutSurplus(object, wanted) ?? ready;
}

function statefulSet(object: JsonMap): Readiness {
  if (getString(object, "spec", "updateStrategy", "type") === "OnDelete") return ready;
  const wanted = replicasOf(object);
  const unmet =
    unseen(object) ??
    reaching(object, wanted, { readyReplicas: "ready", replicas: "created" }) ??
    withoutSurplus(object, wanted);
  if (unmet) return unmet;
  const partition = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition");
  if (partition !== undefined) return reaching(object, wanted - partition, { updatedReplicas: "updated" }) ?? ready;
  const isCurrent = getString(object, "status", "currentRevision") === getString(object, "status", "updateRevision");
  return (
    reaching(object, wanted, { currentReplicas: "current" }) ??
    (isCurrent ? ready : pending("its rollout is in progress"))
  );
}

function daemonSet(object: JsonMap): Readiness {
  const counters = {
    currentNumberScheduled: "scheduled",
    updatedNumberScheduled: "updated",
    numberAvailable: "available",
    numberReady: "ready",
  };
  return (
    unseen(object) ?? reaching(object, numberAt(object, "status", "desiredNumberScheduled") ?? 0, counters) ?? ready
  );
}

/** kstatus calls a Job ready once it has started. A validation Job would then pass before it could fail. */
function job(object: JsonMap): Readiness {
  const failure = conditionOf(object, "Failed", "True") ?? conditionOf(object, "FailureTarget", "True");
  if (failure) return failed(`it failed: ${reasonIn(failure)}`);
  const isDone = conditionOf(object, "Complete", "True") || getKey(object.spec, "suspend") === true;
  return isDone ? ready : pending("it has not completed");
}

function claim(object: JsonMap): Readiness {
  const phase = getString(object, "status", "phase");
  return phase === "Bound" ? ready : pending(`it is ${phase ?? "Pending"}, not Bound`);
}

function service(object: JsonMap): Readiness {
  const lacksAddress = getString(object, "spec", "type") === "LoadBalancer" && !getString(object, "spec", "clusterIP");
  return lacksAddress ? pending("it has no cluster IP") : ready;
}

function definition(object: JsonMap): Readiness {
  const refused = conditionOf(object, "NamesAccepted", "False");
  if (refused) return failed(describeCondition(refused));
  return conditionOf(object, "Established", "True") ? ready : pending("it is not established");
}

/** By group and kind. */
export const builtInRules = new Map<string, (object: JsonMap) => Readiness>([
  ["/Pod", podReadiness],
  ["/PersistentVolumeClaim", claim],
  ["/Service", service],
  ["apps/Deployment", deployment],
  ["apps/ReplicaSet", replicaSet],
  ["apps/StatefulSet", statefulSet],
  ["apps/DaemonSet", daemonSet],
  ["batch/Job", job],
  ["apiextensions.k8s.io/CustomResourceDefinition", definition],
]);
