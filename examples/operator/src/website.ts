// The custom resource, as crds/website.yaml defines it.
import type { KubernetesObject, V1ObjectMeta } from "@kubernetes/client-node";

export const websiteKind = { apiVersion: "example.com/v1", kind: "Website" };

export interface Website extends KubernetesObject {
  metadata: V1ObjectMeta & { name: string; namespace: string; uid: string; generation: number };
  spec: { image: string; replicas: number };
  status?: WebsiteStatus;
}

export interface WebsiteStatus {
  observedGeneration: number;
  readyReplicas: number;
  conditions: Condition[];
}

export interface Condition {
  type: "Ready";
  status: "True" | "False";
  reason: string;
  message: string;
  observedGeneration: number;
  lastTransitionTime: string;
}
