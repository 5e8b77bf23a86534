// The fields of Kubernetes' objects that the simulator reads and writes. The API server has validated them.
import type { JsonMap } from "../../data/json.ts";
import type { Expression } from "../../data/selector.ts";

export interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  generation?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { apiVersion: string; kind: string }[];
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
}

export interface ApiObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  lastProbeTime?: string;
  lastTransitionTime?: string;
  lastHeartbeatTime?: string;
}

export interface KeyReference {
  name?: string;
  key?: string;
  items?: { key: string }[];
  optional?: boolean;
}

interface SecurityContext {
  runAsNonRoot?: boolean;
  runAsUser?: number;
}

export type Quantities = Record<string, string>;

export interface Resources {
  limits?: Quantities;
  requests?: Quantities;
}

export interface Probe {
  httpGet?: { port: number | string };
  tcpSocket?: { port: number | string };
}

interface VolumeMount {
  name: string;
  mountPath: string;
  readOnly?: boolean;
  recursiveReadOnly?: string;
}

export interface ContainerSpec {
  name: string;
  image: string;
  imagePullPolicy?: string;
  restartPolicy?: string;
  resources?: Resources;
  resizePolicy?: { resourceName: string; restartPolicy: string }[];
  ports?: { name?: string; hostPort?: number; hostIP?: string; protocol?: string }[];
  startupProbe?: Probe;
  readinessProbe?: Probe;
  livenessProbe?: Probe;
  terminationMessagePolicy?: string;
  securityContext?: SecurityContext;
  env?: { name: string; value?: string; valueFrom?: { configMapKeyRef?: KeyReference; secretKeyRef?: KeyReference } }[];
  envFrom?: { configMapRef?: KeyReference; secretRef?: KeyReference }[];
  volumeMounts?: (VolumeMount & { subPathExpr?: string })[];
  volumeDevices?: { name: string }[];
}

export interface Volume {
  name: string;
  configMap?: KeyReference;
  secret?: KeyReference & { secretName?: string };
  projected?: { sources?: { configMap?: KeyReference; secret?: KeyReference }[] };
  persistentVolumeClaim?: { claimName: string };
  ephemeral?: object;
}

export interface Terminated {
  exitCode: number;
  reason: string;
  message?: string;
  startedAt?: string;
  finishedAt?: string;
  containerID?: string;
}

export interface ContainerState {
  waiting?: { reason: string; message?: string };
  running?: { startedAt: string };
  terminated?: Terminated;
}

export interface ContainerStatus {
  name: string;
  image: string;
  imageID: string;
  containerID?: string;
  ready: boolean;
  started?: boolean;
  restartCount: number;
  state: ContainerState;
  lastState: ContainerState;
  resources?: Resources;
  allocatedResources?: Quantities;
  volumeMounts?: VolumeMount[];
}

export interface PodStatus {
  phase?: string;
  qosClass?: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
  startTime?: string;
  hostIP?: string;
  hostIPs?: { ip: string }[];
  podIP?: string;
  podIPs?: { ip: string }[];
  conditions?: Condition[];
  initContainerStatuses?: ContainerStatus[];
  containerStatuses?: ContainerStatus[];
  ephemeralContainerStatuses?: ContainerStatus[];
}

export interface NodeSelectorTerm {
  matchExpressions?: Expression[];
  matchFields?: Expression[];
}

interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Pod extends ApiObject {
  spec: {
    nodeName?: string;
    restartPolicy: string;
    activeDeadlineSeconds?: number;
    terminationGracePeriodSeconds?: number;
    nodeSelector?: Record<string, string>;
    affinity?: {
      nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: { nodeSelectorTerms: NodeSelectorTerm[] } };
    };
    tolerations?: (Partial<Taint> & { operator?: string })[];
    priority?: number;
    os?: { name: string };
    resources?: Resources;
    overhead?: Quantities;
    hostNetwork?: boolean;
    hostIPC?: boolean;
    hostname?: string;
    subdomain?: string;
    setHostnameAsFQDN?: boolean;
    imagePullSecrets?: { name?: string }[];
    securityContext?: SecurityContext & { sysctls?: { name: string }[] };
    initContainers?: ContainerSpec[];
    containers: ContainerSpec[];
    ephemeralContainers?: ContainerSpec[];
    volumes?: Volume[];
    readinessGates?: { conditionType: string }[];
  };
  status: PodStatus;
}

export interface Node extends ApiObject {
  spec?: { taints?: Taint[] };
  status?: {
    conditions?: Condition[];
    capacity?: Quantities;
    allocatable?: Quantities;
    addresses?: { type: string; address: string }[];
  };
}

export interface VolumeClaim extends ApiObject {
  spec: {
    accessModes?: string[];
    storageClassName?: string;
    volumeMode?: string;
    volumeName?: string;
    resources: { requests: { storage: string } };
  };
  status?: { phase?: string; capacity?: { storage?: string } };
}

export const specsOf = ({ spec }: Pod): ContainerSpec[] => [
  ...(spec.initContainers ?? []),
  ...spec.containers,
  ...(spec.ephemeralContainers ?? []),
];

export const isOver = ({ phase }: PodStatus): boolean => phase === "Succeeded" || phase === "Failed";

export const statusOfCondition = ({ status }: Pod, type: string): string | undefined =>
  status.conditions?.find((one) => one.type === type)?.status;

/** Whether its volumes are mounted and its network is set up. */
export const hasSandbox = (pod: Pod): boolean => statusOfCondition(pod, "PodReadyToStartContainers") === "True";

/** An object as the server sent it, without managedFields. */
export function typed<T extends ApiObject>(object: JsonMap): T {
  const { managedFields: _, ...metadata } = object.metadata as JsonMap;
  return { ...object, metadata } as unknown as T;
}

/** Drops the fields that are undefined. */
export function plainJson(value: object): JsonMap {
  return JSON.parse(JSON.stringify(value));
}

/** Kubernetes keeps whole seconds. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+/, "");
}

/** Replaces or adds conditions, and leaves others' alone. A transition time moves only when the status does. */
export function withConditions(conditions: Condition[] = [], wanted: Condition[], now: number): Condition[] {
  const byType = new Map(conditions.map((condition) => [condition.type, condition]));
  for (const condition of wanted) {
    const old = byType.get(condition.type);
    const lastTransitionTime = old?.status === condition.status ? old.lastTransitionTime : timestamp(now);
    byType.set(condition.type, { ...old, reason: undefined, message: undefined, ...condition, lastTransitionTime });
  }
  return [...byType.values()];
}
