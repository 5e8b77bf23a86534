// Good values for the Kubernetes types that CRDs embed. A CRD names no types, so each is known by its fields.
import { getMap, getPath, type Json, type JsonMap, type JsonPath } from "../../data/json.ts";
import type { Property } from "./property.ts";
import { fieldsOf } from "./schema.ts";
import { grown } from "./strings.ts";

export interface KubernetesType {
  /** It has all of these. */
  has: string;
  /** If given, it has none but these and those above. */
  mayHave?: string;
  /** Whole values, given a marker and whether this is the second value. */
  make?: (marker: string, second: boolean) => JsonMap;
  /** What to merge into a value that is there. By default, what `make` gives. */
  edits?: (now: JsonMap, marker: string) => JsonMap[];
  /** Parts that are properties in their own right. */
  parts?: JsonPath[];
}

const labels = (marker: string) => ({ [`example.com/${marker}`]: marker });
const selector = (marker: string) => ({ matchLabels: labels(marker) });
const onLinux = { matchExpressions: [{ key: "kubernetes.io/os", operator: "In", values: ["linux"] }] };
const preferred = (second: boolean, term: JsonMap) => ({
  preferredDuringSchedulingIgnoredDuringExecution: [{ weight: second ? 20 : 10, ...term }],
});
const nearPods = (marker: string) => ({
  podAffinityTerm: { topologyKey: "kubernetes.io/hostname", labelSelector: selector(marker) },
});
const variable = (marker: string) => marker.replace("-", "_").toUpperCase();
const claim = (_: string, second: boolean) => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage: second ? "3Gi" : "2Gi" } },
});
const none = () => [];

function grownAll(amounts: JsonMap): JsonMap {
  return Object.fromEntries(Object.entries(amounts).map(([name, amount]) => [name, grown(String(amount)) ?? amount]));
}

/** Limits go first, since larger requests may not fit on a node. */
function resourceEdits(now: JsonMap): JsonMap[] {
  const [limits, requests] = [grownAll(getMap(now, "limits")), grownAll(getMap(now, "requests"))];
  const small = Object.keys(requests).flatMap((name): [string, Json][] =>
    name === "cpu" ? [[name, "10m"]] : name === "memory" ? [[name, "32Mi"]] : [],
  );
  return Object.keys(limits).length > 0 ? [{ limits }, { requests: Object.fromEntries(small) }] : [{ requests }];
}

/** The first that fits counts. */
const types: Record<string, KubernetesType> = {
  PodSpec: {
    has: "containers restartPolicy dnsPolicy",
    make: (marker, second): JsonMap =>
      second
        ? { nodeSelector: { "kubernetes.io/os": "linux" } }
        : { tolerations: [{ key: marker, operator: "Exists" }] },
    parts: [["containers"]],
  },
  Container: {
    has: "name image volumeMounts terminationMessagePath",
    make: (marker) => ({ name: marker, image: `registry.example.com/${marker}:1.0.0` }),
    edits: none,
    parts: [["image"], ["env"], ["resources"]],
  },
  WorkloadSpec: {
    has: "template selector",
    mayHave: `replicas serviceName volumeClaimTemplates podManagementPolicy updateStrategy strategy minReadySeconds paused
      revisionHistoryLimit persistentVolumeClaimRetentionPolicy ordinals progressDeadlineSeconds`,
    parts: [["template"], ["replicas"], ["updateStrategy"], ["strategy"]],
  },
  ServiceSpec: {
    has: "ports clusterIP sessionAffinity type",
    make: (_, second): JsonMap => (second ? { sessionAffinity: "ClientIP" } : { type: "NodePort" }),
  },
  ServicePort: {
    has: "port targetPort nodePort",
    mayHave: "name protocol appProtocol",
    make: (marker, second) => ({ name: marker, port: second ? 18081 : 18080, protocol: "TCP" }),
    edits: none,
    parts: [["port"]],
  },
  ContainerPort: {
    has: "containerPort hostPort",
    mayHave: "name protocol hostIP",
    make: (marker, second) => ({ name: marker, containerPort: second ? 18081 : 18080, protocol: "TCP" }),
    edits: none,
    parts: [["containerPort"]],
  },
  PersistentVolumeClaimSpec: {
    has: "accessModes resources storageClassName volumeName",
    make: claim,
    edits: none,
    parts: [["resources", "requests", "storage"], ["storageClassName"], ["accessModes"]],
  },
  ResourceRequirements: {
    has: "limits requests",
    mayHave: "claims",
    make: (_, second) => ({
      requests: { cpu: second ? "20m" : "10m", memory: second ? "384Mi" : "256Mi" },
      limits: { cpu: "500m", memory: second ? "384Mi" : "256Mi" },
    }),
    edits: resourceEdits,
  },
  Affinity: {
    has: "nodeAffinity podAntiAffinity",
    mayHave: "podAffinity",
    make: (marker, second): JsonMap =>
      second
        ? { podAntiAffinity: preferred(second, nearPods(marker)) }
        : { nodeAffinity: preferred(second, { preference: onLinux }) },
  },
  // The fields that the schema lacks are dropped, which leaves either a node's or a pod's term.
  NodeOrPodAffinity: {
    has: "preferredDuringSchedulingIgnoredDuringExecution",
    make: (marker, second) => preferred(second, { preference: onLinux, ...nearPods(marker) }),
  },
  NodeSelector: { has: "nodeSelectorTerms", make: () => ({ nodeSelectorTerms: [onLinux] }) },
  Toleration: {
    has: "key operator effect tolerationSeconds",
    make: (marker) => ({ key: `example.com/${marker}`, operator: "Exists", effect: "NoSchedule" }),
    edits: (_, marker) => [{ key: `example.com/${marker}` }],
  },
  TopologySpreadConstraint: {
    has: "maxSkew topologyKey whenUnsatisfiable",
    make: (marker, second) => ({
      maxSkew: 1,
      topologyKey: second ? "topology.kubernetes.io/region" : "kubernetes.io/hostname",
      whenUnsatisfiable: "ScheduleAnyway",
      labelSelector: selector(marker),
    }),
    edits: (now) => [{ maxSkew: Number(now.maxSkew ?? 1) + 1 }],
  },
  PodSecurityContext: {
    has: "runAsUser fsGroup supplementalGroups",
    make: (_, second): JsonMap => (second ? { runAsUser: 1002 } : { fsGroup: 1001 }),
  },
  SecurityContext: {
    has: "runAsUser capabilities privileged",
    make: (_, second): JsonMap => (second ? { capabilities: { drop: ["NET_RAW"] } } : { runAsUser: 1001 }),
  },
  EnvVar: {
    has: "name value valueFrom",
    mayHave: "",
    make: (marker) => ({ name: variable(marker), value: marker }),
    edits: none,
    parts: [["value"]],
  },
  EnvVarSource: {
    has: "fieldRef secretKeyRef configMapKeyRef",
    make: (_, second) => ({ fieldRef: { fieldPath: second ? "metadata.namespace" : "metadata.name" } }),
    edits: none,
  },
  EnvFromSource: {
    has: "configMapRef secretRef",
    mayHave: "prefix",
    make: (marker) => ({ configMapRef: { name: marker, optional: true } }),
    edits: (_, marker) => [{ prefix: `${variable(marker)}_` }],
  },
  Probe: {
    has: "exec httpGet periodSeconds",
    make: (_, second) => ({ exec: { command: ["true"] }, timeoutSeconds: second ? 7 : 6 }),
    edits: (now) => [{ timeoutSeconds: Number(now.timeoutSeconds ?? 1) + 1 }],
  },
  Lifecycle: {
    has: "postStart preStop",
    make: (marker) => ({ preStop: { exec: { command: ["echo", marker] } } }),
    edits: none,
  },
  Volume: {
    has: "emptyDir configMap secret",
    make: (marker) => ({ name: marker, emptyDir: {} }),
    edits: none,
  },
  // A mount needs a volume, and only the operator knows the names of its own.
  VolumeMount: {
    has: "name mountPath subPath",
    mayHave: "readOnly mountPropagation subPathExpr recursiveReadOnly",
    edits: (_, marker) => [{ mountPath: `/mnt/${marker}` }],
  },
  EmptyDirVolumeSource: {
    has: "medium sizeLimit",
    mayHave: "",
    make: (_, second) => ({ sizeLimit: second ? "3Gi" : "2Gi" }),
  },
  KeySelector: {
    has: "key name optional",
    mayHave: "",
    make: (marker) => ({ name: marker, key: marker, optional: true }),
    edits: none,
  },
  SecretVolumeSource: {
    has: "secretName items defaultMode optional",
    make: (marker) => ({ secretName: marker, optional: true }),
    edits: none,
  },
  ConfigMapVolumeSource: {
    has: "name items defaultMode optional",
    make: (marker) => ({ name: marker, optional: true }),
    edits: none,
  },
  LabelSelector: { has: "matchLabels matchExpressions", mayHave: "", make: selector, edits: none },
  StatefulSetUpdateStrategy: {
    has: "type rollingUpdate.partition",
    mayHave: "",
    make: (_, second): JsonMap =>
      second ? { type: "RollingUpdate", rollingUpdate: { partition: 0 } } : { type: "OnDelete" },
    edits: (now): JsonMap[] => (now.rollingUpdate ? [] : [{ type: "OnDelete" }, { type: "RollingUpdate" }]),
  },
  UpdateStrategy: {
    has: "type rollingUpdate",
    mayHave: "",
    make: (_, second) => ({ type: "RollingUpdate", rollingUpdate: { maxUnavailable: second ? 2 : 1 } }),
  },
  HostAlias: {
    has: "ip hostnames",
    mayHave: "",
    make: (marker, second) => ({ ip: second ? "192.0.2.11" : "192.0.2.10", hostnames: [`${marker}.example.com`] }),
  },
  PodDNSConfig: {
    has: "nameservers searches options",
    mayHave: "",
    make: (marker) => ({ searches: [`${marker}.example.com`] }),
  },
  ObjectMeta: {
    has: "labels annotations",
    mayHave: "name namespace finalizers generateName",
    parts: [["labels"], ["annotations"]],
  },
};

const wordsIn = (text: string) => text.split(/\s+/).filter(Boolean);
const shapes = Object.values(types).map((type) => {
  const has = wordsIn(type.has).map((name) => name.split("."));
  const own = has.map(([name]) => name);
  return { type, has, all: type.mayHave === undefined ? undefined : new Set([...own, ...wordsIn(type.mayHave)]) };
});

/** A claim with its metadata. Other templates need no entry, as their two fields are known. */
const persistentVolumeClaim: KubernetesType = {
  has: "spec",
  make: (marker, second) => ({ metadata: { name: marker }, spec: claim(marker, second) }),
  edits: none,
  parts: [["spec"], ["metadata"]],
};
const template: KubernetesType = { has: "spec", parts: [["metadata"], ["spec"]] };
const envelope = ["apiVersion", "kind", "metadata", "spec", "status"];

export function kubernetesTypeOf({ schema }: Pick<Property, "schema">): KubernetesType | undefined {
  const fields = fieldsOf(schema);
  const names = Object.keys(fields);
  if (names.includes("spec") && names.every((name) => envelope.includes(name))) {
    const inner = kubernetesTypeOf({ schema: getMap(fields, "spec") });
    return inner && (inner === types.PersistentVolumeClaimSpec ? persistentVolumeClaim : template);
  }
  const hasField = (path: string[]) => getPath(schema, ...path.flatMap((name) => ["properties", name])) !== undefined;
  return shapes.find(({ has, all }) => has.every(hasField) && (!all || names.every((name) => all.has(name))))?.type;
}
