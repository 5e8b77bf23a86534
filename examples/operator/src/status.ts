import type { V1Deployment } from "@kubernetes/client-node";
import { planted } from "./bugs.ts";
import type { Website, WebsiteStatus } from "./website.ts";

/** The same facts give the same status. One that differed each time would set off its own watch for ever. */
export function statusFor(site: Website, deployment: V1Deployment): WebsiteStatus {
  const wanted = site.spec.replicas;
  const { observedGeneration: seen, replicas = 0, updatedReplicas = 0, readyReplicas = 0 } = deployment.status ?? {};
  const isCurrent = seen === deployment.metadata?.generation;
  const isReady = isCurrent && [replicas, updatedReplicas, readyReplicas].every((count) => count === wanted);
  const status = isReady ? "True" : "False";
  const earlier = site.status?.conditions.find((condition) => condition.status === status);
  const since = planted("hot-loop") ? undefined : earlier?.lastTransitionTime;
  // It tells a reader whether the status is about the latest spec.
  const observedGeneration = site.metadata.generation;
  return {
    observedGeneration,
    readyReplicas,
    conditions: [
      {
        type: "Ready",
        status,
        reason: isReady ? "Serving" : "RollingOut",
        message: `${readyReplicas} of ${wanted} pods are ready`,
        observedGeneration,
        lastTransitionTime: since ?? new Date().toISOString(),
      },
    ],
  };
}
