// The custom resource, and the objects that it should have.
import type { KubernetesObject, V1Service, V1StatefulSet } from "@kubernetes/client-node";

export const redisKind = { apiVersion: "example.com/v1", kind: "Redis" };
export const port = 6379;

export interface Redis extends KubernetesObject {
  metadata: { name: string; namespace: string; uid: string; generation: number; deletionTimestamp?: Date };
  spec: { maxMemoryMiB: number };
  status?: { observedGeneration: number; phase: "Starting" | "Serving" };
}

// A planted bug, which only a real Redis can show. A real operator has no such switch.
const dataFolder = process.env.BUG === "wrong-folder" ? "/tmp" : "/data";

export function childrenOf({ metadata: { name, namespace, uid } }: Redis): [V1Service, V1StatefulSet] {
  const labels = { "example.com/redis": name };
  const metadata = { name, namespace, labels, ownerReferences: [{ ...redisKind, name, uid, controller: true }] };
  const container = {
    name: "redis",
    image: "redis:7",
    args: ["redis-server", "--dir", dataFolder, "--appendonly", "yes", "--protected-mode", "no"],
    readinessProbe: { exec: { command: ["redis-cli", "ping"] }, periodSeconds: 1, timeoutSeconds: 10 },
    volumeMounts: [{ name: "data", mountPath: "/data" }],
  };
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  return [
    { apiVersion: "v1", kind: "Service", metadata, spec: { selector: labels, ports: [{ port }] } },
    {
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      metadata,
      spec: {
        serviceName: name,
        selector: { matchLabels: labels },
        template: { metadata: { labels }, spec: { containers: [container] } },
        volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }],
      },
    },
  ];
}
