// The objects that the node's cluster starts with.

import { localNodeFolder, localNodeLabel } from "../../data/local-node.ts";
import type { Api } from "../simulator/api.ts";
import { addressIn } from "./cidr.ts";
import { dnsUser } from "./files.ts";
import { nodeAddress, nodeName } from "./layout.ts";

const rbac = "rbac.authorization.k8s.io";
const dnsPorts = [
  { name: "dns", port: 53, protocol: "UDP" },
  { name: "dns-tcp", port: 53, protocol: "TCP" },
];

// A kubelet that has no cgroups for its pods cannot resize one, and the API server does not always know that.
const admission = "admissionregistration.k8s.io/v1";
const noResize = "seatrial-no-resize";
const resizeRefusal = [
  {
    apiVersion: admission,
    kind: "ValidatingAdmissionPolicy",
    metadata: { name: noResize },
    spec: {
      matchConstraints: {
        resourceRules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["UPDATE"], resources: ["pods/resize"] }],
      },
      validations: [
        {
          expression: `!has(object.spec.nodeName) || object.spec.nodeName != "${nodeName}"`,
          message: "seatrial's real node has no cgroups, so it cannot resize a pod in place; simulated nodes can",
        },
      ],
    },
  },
  {
    apiVersion: admission,
    kind: "ValidatingAdmissionPolicyBinding",
    metadata: { name: noResize },
    spec: { policyName: noResize, validationActions: ["Deny"] },
  },
];

const manifests = (folder: string, serviceCIDR: string) => [
  {
    apiVersion: "v1",
    kind: "Node",
    metadata: {
      name: nodeName,
      // kind's one node has this role too.
      labels: { [localNodeLabel]: "true", "node-role.kubernetes.io/control-plane": "" },
      annotations: { [localNodeFolder]: folder },
    },
  },
  {
    apiVersion: `${rbac}/v1`,
    kind: "ClusterRole",
    metadata: { name: dnsUser },
    rules: [
      { apiGroups: [""], resources: ["endpoints", "services", "pods", "namespaces"], verbs: ["list", "watch"] },
      { apiGroups: ["discovery.k8s.io"], resources: ["endpointslices"], verbs: ["list", "watch"] },
    ],
  },
  {
    apiVersion: `${rbac}/v1`,
    kind: "ClusterRoleBinding",
    metadata: { name: dnsUser },
    roleRef: { apiGroup: rbac, kind: "ClusterRole", name: dnsUser },
    subjects: [{ apiGroup: rbac, kind: "User", name: dnsUser }],
  },
  {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "kube-dns", namespace: "kube-system", labels: { "k8s-app": "kube-dns" } },
    spec: { clusterIP: addressIn(serviceCIDR, 10), ports: dnsPorts },
  },
  {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { name: "kube-dns", namespace: "kube-system", labels: { "kubernetes.io/service-name": "kube-dns" } },
    addressType: "IPv4",
    endpoints: [{ addresses: [nodeAddress], conditions: { ready: true } }],
    ports: dnsPorts,
  },
  ...resizeRefusal,
];

export async function createObjects(api: Api, folder: string, serviceCIDR: string, signal: AbortSignal): Promise<void> {
  await Promise.all(
    manifests(folder, serviceCIDR).map((manifest) => {
      const { apiVersion, kind, metadata } = manifest;
      const namespace = "namespace" in metadata ? metadata.namespace : undefined;
      return api.createIfAbsent({ apiVersion, kind, namespace }, manifest, signal);
    }),
  );
}
