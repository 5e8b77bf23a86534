// What is known of Kubernetes' own kinds without a cluster.

import schemas from "virtual:kubernetes-schemas";
import { getKey, isMap, type JsonMap } from "../data/json.ts";
import type { KnownKind } from "./kinds.ts";

/** The minor version of Kubernetes that the release of kubernetes-models in package.json describes. */
export const knownMinor = 36;

export const { definitions } = schemas;

export const objectMeta: JsonMap = { $ref: "ApimachineryPkgApisMetaV1ObjectMeta" };

export const builtInKinds: KnownKind[] = Object.entries(schemas.kinds).flatMap(([apiVersion, kinds]) =>
  Object.entries(kinds).map(([kind, name]) => {
    const root = getKey(definitions, name);
    return { apiVersion, kind, root: isMap(root) ? root : undefined, isBuiltIn: true };
  }),
);

/** An API version, the minor version that removed it, and its kinds if others came to use it later. */
const removals: [apiVersion: string, minor: number, kinds?: RegExp][] = [
  ["apps/v1beta1", 16],
  ["apps/v1beta2", 16],
  ["extensions/v1beta1", 22, /^Ingress$/i],
  ["extensions/v1beta1", 16],
  ["admissionregistration.k8s.io/v1beta1", 22, /WebhookConfiguration$/i],
  ["apiextensions.k8s.io/v1beta1", 22],
  ["apiregistration.k8s.io/v1beta1", 22],
  ["authentication.k8s.io/v1beta1", 22, /^TokenReview$/i],
  ["authorization.k8s.io/v1beta1", 22],
  ["certificates.k8s.io/v1beta1", 22, /^CertificateSigningRequest$/i],
  ["coordination.k8s.io/v1beta1", 22, /^Lease$/i],
  ["networking.k8s.io/v1beta1", 22, /^Ingress(Class)?$/i],
  ["rbac.authorization.k8s.io/v1beta1", 22],
  ["scheduling.k8s.io/v1beta1", 22, /^PriorityClass$/i],
  ["storage.k8s.io/v1beta1", 22, /^(CSIDriver|CSINode|StorageClass|VolumeAttachment)$/i],
  ["autoscaling/v2beta1", 25],
  ["batch/v1beta1", 25],
  ["discovery.k8s.io/v1beta1", 25],
  ["events.k8s.io/v1beta1", 25],
  ["node.k8s.io/v1beta1", 25],
  ["policy/v1beta1", 25],
  ["autoscaling/v2beta2", 26],
  ["flowcontrol.apiserver.k8s.io/v1beta1", 26],
  ["storage.k8s.io/v1beta1", 27, /^CSIStorageCapacity$/i],
  ["flowcontrol.apiserver.k8s.io/v1beta2", 29],
  ["flowcontrol.apiserver.k8s.io/v1beta3", 32],
];

/** The minor version of Kubernetes that stopped serving the kind in this API version, if one has. */
export function removedIn(apiVersion: string, kind: string): number | undefined {
  return removals.find(([version, , kinds]) => version === apiVersion && (kinds?.test(kind) ?? true))?.[1];
}
