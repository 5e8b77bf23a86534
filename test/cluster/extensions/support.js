// Workloads for the local cluster. `faults` are the simulator's settings, without their prefix.
import { v1 } from "../../support/cli.js";

const annotated = (faults = {}) =>
  Object.fromEntries(Object.entries(faults).map(([key, value]) => [`seatrial/${key}`, value]));

function template(name, faults, spec) {
  return {
    metadata: { labels: { app: name }, annotations: annotated(faults) },
    spec: { containers: [{ name: "app", image: "app:1" }], ...spec },
  };
}

export function pod(name, faults, spec) {
  const { metadata, ...rest } = template(name, faults, spec);
  return { apiVersion: "v1", kind: "Pod", metadata: { name, ...metadata }, ...rest };
}

export const deployment = (name, faults, spec) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name },
  spec: { replicas: 2, selector: { matchLabels: { app: name } }, template: template(name, faults, spec) },
});

export const job = (name, faults) => ({
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name },
  spec: { backoffLimit: 0, template: template(name, faults, { restartPolicy: "Never" }) },
});

export const statusOf = ({ apiVersion, kind, metadata }, status) => ({
  apiVersion,
  kind,
  metadata: { name: metadata.name },
  status,
});

/** For a wait that must fail. */
export const soon = (fields) => v1.testAssert({ timeout: 1, ...fields });

export const kubectl = 'kubectl -n "$NAMESPACE"';
