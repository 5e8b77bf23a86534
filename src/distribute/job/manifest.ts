// An Indexed Job that runs a suite, and all that it needs.
import type { JsonMap } from "../../data/json.ts";
import { bundlePart, containerFor, inParts, type Payload, podVariables, variables, workVolume } from "../pod.ts";

export interface JobOptions {
  name: string;
  shards?: number;
  /** An existing one. Otherwise one is made, with the Job's name. */
  jobNamespace?: string;
  clusterRole?: string;
  /** An existing one, which is given no rights but to hand in its records. */
  serviceAccount?: string;
  imagePullSecret?: string;
}

export const maxBundleBytes = 10 * 2 ** 20;
export const containerName = "seatrial";
export const jobUidLabel = "batch.kubernetes.io/controller-uid";
/** Time for an interrupted shard to delete its namespaces and hand in its record. */
export const graceSeconds = 60;

// `kubectl apply` copies an object into an annotation, which holds 256 KiB.
const partBytes = 180 * 1024;
const retriesPerShard = 2;
const bundleFolder = "/seatrial/bundle";
const rbac = "rbac.authorization.k8s.io";

/** In the order in which to create them. */
export function jobObjects(payload: Payload, options: JobOptions): JsonMap[] {
  const { name, jobNamespace: namespace = name, shards = 1 } = options;
  const labels = { "app.kubernetes.io/name": "seatrial", "app.kubernetes.io/instance": name };
  const object = (apiVersion: string, kind: string, metadata: JsonMap, rest: JsonMap = {}) => ({
    apiVersion,
    kind,
    metadata: { ...metadata, labels },
    ...rest,
  });
  const account = options.serviceAccount ?? name;
  const binding = (kind: string, role: string) => ({
    roleRef: { apiGroup: rbac, kind, name: role },
    subjects: [{ kind: "ServiceAccount", name: account, namespace }],
  });
  const rights = binding("ClusterRole", options.clusterRole ?? "cluster-admin");
  const ownAccount = [
    object("v1", "ServiceAccount", { name, namespace }),
    object(`${rbac}/v1`, "ClusterRoleBinding", { name: `seatrial:${namespace}:${name}` }, rights),
  ];
  const records = { name: `${name}-records`, namespace };
  const rules = [{ apiGroups: [""], resources: ["configmaps"], verbs: ["create", "patch"] }];
  const secrets = Object.entries({ ...payload.env, ...payload.secrets }).map(([key, value]) => [
    key,
    Buffer.from(value).toString("base64"),
  ]);
  const secret = secrets.length > 0 ? `${name}-env` : undefined;
  const parts = inParts(payload.bundle, partBytes).map((bytes, i) => {
    const content = { immutable: true, binaryData: { [bundlePart(i)]: bytes.toString("base64") } };
    return { name: `${name}-${bundlePart(i)}`, content };
  });
  const configMaps = parts.map((part) => part.name);
  const pod = podSpec(payload, options, secret, configMaps);
  return [
    ...(options.jobNamespace ? [] : [object("v1", "Namespace", { name })]),
    ...(options.serviceAccount ? [] : ownAccount),
    object(`${rbac}/v1`, "Role", records, { rules }),
    object(`${rbac}/v1`, "RoleBinding", records, binding("Role", records.name)),
    ...(secret ? [object("v1", "Secret", { name: secret, namespace }, { data: Object.fromEntries(secrets) })] : []),
    ...parts.map((part) => object("v1", "ConfigMap", { name: part.name, namespace }, part.content)),
    object("batch/v1", "Job", { name, namespace }, { spec: jobSpec(shards, { metadata: { labels }, spec: pod }) }),
  ];
}

function jobSpec(shards: number, template: JsonMap): JsonMap {
  return {
    completionMode: "Indexed",
    completions: shards,
    parallelism: shards,
    backoffLimitPerIndex: retriesPerShard,
    podFailurePolicy: {
      rules: [
        // A shard exits so only after it has handed in a verdict, which a retry must not replace.
        { action: "FailIndex", onExitCodes: { containerName, operator: "In", values: [1, 2] } },
        { action: "Ignore", onPodConditions: [{ type: "DisruptionTarget", status: "True" }] },
      ],
    },
    template,
  };
}

function podSpec(payload: Payload, options: JobOptions, secret: string | undefined, configMaps: string[]): JsonMap {
  const { name, shards = 1, serviceAccount = name, imagePullSecret } = options;
  const common = containerFor(payload, bundleFolder);
  const field = (variable: string, fieldPath: string) => ({ name: variable, valueFrom: { fieldRef: { fieldPath } } });
  const container = {
    name: containerName,
    ...common,
    env: [
      ...common.env,
      ...variables({ [podVariables.shards]: `${shards}`, [podVariables.job]: name }),
      field(podVariables.jobUid, `metadata.labels['${jobUidLabel}']`),
      field(podVariables.name, "metadata.name"),
      field(podVariables.namespace, "metadata.namespace"),
    ],
    ...(secret ? { envFrom: [{ secretRef: { name: secret } }] } : {}),
    volumeMounts: [...common.volumeMounts, { name: "seatrial-bundle", mountPath: bundleFolder, readOnly: true }],
    resources: { requests: { cpu: "100m", memory: "256Mi" } },
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  const sources = configMaps.map((configMap) => ({ configMap: { name: configMap } }));
  return {
    restartPolicy: "Never",
    serviceAccountName: serviceAccount,
    automountServiceAccountToken: true,
    terminationGracePeriodSeconds: graceSeconds,
    // The pause container then reaps what the suite's commands leave behind.
    shareProcessNamespace: true,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } },
    ...(imagePullSecret ? { imagePullSecrets: [{ name: imagePullSecret }] } : {}),
    containers: [container],
    volumes: [workVolume, { name: "seatrial-bundle", projected: { sources } }],
  };
}
