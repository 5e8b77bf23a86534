// The built-in kinds that monitors watch. All are in versions that no Kubernetes deprecates, and none is a Secret.
import { groupOf } from "../../data/objects.ts";
import type { Kind } from "../api.ts";

const inVersion = (apiVersion: string, ...kinds: string[]): Kind[] => kinds.map((kind) => ({ apiVersion, kind }));

export const namespaceKind = { apiVersion: "v1", kind: "Namespace" };
export const podKind = { apiVersion: "v1", kind: "Pod" };
export const eventKind = { apiVersion: "v1", kind: "Event" };
export const nodeKind = { apiVersion: "v1", kind: "Node" };
export const leaseKind = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };
export const crdKind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

/** What operators commonly make, beside their custom resources. */
export const objectKinds: Kind[] = [
  namespaceKind,
  podKind,
  crdKind,
  ...inVersion("v1", "ConfigMap", "Service", "ServiceAccount", "PersistentVolumeClaim", "PersistentVolume"),
  ...inVersion("apps/v1", "Deployment", "StatefulSet", "DaemonSet"),
  ...inVersion("batch/v1", "Job"),
  ...inVersion("rbac.authorization.k8s.io/v1", "ClusterRole", "ClusterRoleBinding"),
  ...inVersion("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
];

/** The same for all versions of a kind. */
export const groupKindOf = ({ apiVersion, kind }: Kind): string => `${kind}.${groupOf(apiVersion)}`;
