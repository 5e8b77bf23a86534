// Whether an object is ready: built-in kinds by kstatus's rules, others by their conditions.

import { getString, isMap, type JsonMap } from "../../data/json.ts";
import {
  conditionOf,
  formatQuery,
  groupOf,
  isBuiltIn,
  isTerminating,
  kindOf,
  type Query,
  queryFor,
} from "../../data/objects.ts";
import type { ObjectCheck } from "../../plan/checks.ts";
import type { Source } from "../../util/errors.ts";
import { explainMissing } from "../match.ts";
import { describeCondition, failed, numberAt, pending, type Readiness, ready } from "./state.ts";
import { builtInRules } from "./workloads.ts";

/** `hasStatus` says that the kind has a status subresource, so that some controller is meant to write one. */
export function readinessOf(object: JsonMap, hasStatus = false): Readiness {
  if (isTerminating(object)) return pending("it is being deleted");
  const apiVersion = getString(object, "apiVersion") ?? "";
  const generation = numberAt(object, "metadata", "generation");
  const behind = (observed?: number) =>
    generation !== undefined && observed !== undefined && observed < generation
      ? pending(`its controller has seen generation ${observed}, and not yet ${generation}`)
      : undefined;
  const stale = behind(numberAt(object, "status", "observedGeneration"));
  if (stale) return stale;
  const rule = builtInRules.get(`${groupOf(apiVersion)}/${kindOf(object)}`);
  if (rule) return rule(object);

  const isUntouched = !isMap(object.status) || Object.keys(object.status).length === 0;
  if (hasStatus && isUntouched && !isBuiltIn(apiVersion)) return pending("no controller has written its status");
  const [stalled, reconciling] = [conditionOf(object, "Stalled", "True"), conditionOf(object, "Reconciling", "True")];
  const deciding = stalled ?? reconciling ?? conditionOf(object, "Ready") ?? conditionOf(object, "Available");
  if (!deciding) return ready;
  const outdated = behind(numberAt(deciding, "observedGeneration"));
  if (outdated) return outdated;
  if (stalled) return failed(describeCondition(stalled));
  return !reconciling && getString(deciding, "status") === "True" ? ready : pending(describeCondition(deciding));
}

export function becomesReady(query: Query, source: Source | undefined): ObjectCheck {
  return {
    type: "objects",
    source,
    queries: [query],
    statusText: query.kind === "Job" ? "status succeeded" : "status Ready",
    reads: () => [{ ...query, path: ["status", "conditions"], expression: "type status" }],
    judge: ([view]) => {
      const object = view?.objects[0];
      const state = object ? readinessOf(object, view.hasStatus).state : "pending";
      return state === "ready" ? "holds" : state;
    },
    explain: ([view = { objects: [] }]) => {
      const [object] = view.objects;
      if (!object) return [explainMissing(query, view)];
      const { state, reason } = readinessOf(object, view.hasStatus);
      const verdict = state === "failed" ? "will never be ready" : "is not ready";
      return [
        { message: `${formatQuery(query)} ${verdict}: ${reason}`, object: queryFor(object), fields: [["status"]] },
      ];
    },
  };
}
