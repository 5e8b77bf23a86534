// A CRD is accepted a moment before its kind is served, and whatever comes next would race it.

import { getKey, getList, getString, type JsonMap } from "../../data/json.ts";
import { conditionOf, nameOf, queryFor } from "../../data/objects.ts";
import { retry } from "../../kube/retry.ts";
import type { ObjectCheck } from "../../plan/checks.ts";
import { clusterOf, type Scope, warn } from "../scope.ts";
import { waitFor } from "../wait/waiter.ts";

// A cluster with several API servers holds each new CRD back for 5 s.
const retryForMs = 15_000;

/** Only warns if they are not served in the end: a test may be about just that. */
export async function awaitServed(crds: JsonMap[], scope: Scope): Promise<void> {
  const { client } = clusterOf(scope);
  const { namespace, signal } = scope;
  await Promise.all(
    crds.map(async (crd) => {
      if (!isEstablished(crd)) {
        const [problem] = await waitFor([established(crd)], { client, namespace, timeoutMs: retryForMs, signal });
        if (problem) return warn(scope, problem.message);
      }
      for (const kind of servedKinds(crd)) {
        await retry(retryForMs, signal, (bounded) => client.discovery.findUncached(kind, bounded)).catch((error) => {
          signal.throwIfAborted();
          warn(scope, `after applying the CRD ${nameOf(crd)}, ${error.message}`);
        });
      }
    }),
  );
}

const isEstablished = (crd?: JsonMap) => conditionOf(crd, "Established", "True") !== undefined;

function established(crd: JsonMap): ObjectCheck {
  return {
    type: "objects",
    queries: [queryFor(crd)],
    judge: ([view]) => {
      const current = view?.objects[0];
      if (isEstablished(current)) return "holds";
      return !current || conditionOf(current, "NamesAccepted", "False") ? "failed" : "pending";
    },
    explain: ([view]) => {
      const reason = getString(conditionOf(view?.objects[0], "NamesAccepted", "False"), "message");
      return [{ message: `the CRD ${nameOf(crd)} is not established${reason ? `: ${reason}` : " yet"}` }];
    },
  };
}

function servedKinds(crd: JsonMap) {
  return getList(crd, "spec", "versions")
    .filter((version) => getKey(version, "served") === true)
    .map((version) => ({
      apiVersion: `${getString(crd, "spec", "group")}/${getString(version, "name")}`,
      kind: getString(crd, "spec", "names", "kind") ?? "",
    }));
}
