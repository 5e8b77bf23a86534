// What keeps a kubelet from starting a pod's containers, whatever their images hold.

import { isMap, type JsonMap } from "../../../data/json.ts";
import { type Api, core } from "../api.ts";
import type { ContainerSpec, KeyReference, Pod, Volume } from "../objects.ts";
import { type ApiObject, hasSandbox, specsOf, typed } from "../objects.ts";

export interface MountSources {
  /** Nothing if there is no such object. `wanted` are the keys that the caller will look for. */
  keysOf(kind: "ConfigMap" | "Secret", name: string, wanted: string[]): Promise<string[] | undefined>;
  /** Nothing if there is no such claim. */
  isClaimBound(name: string): Promise<boolean | undefined>;
}

interface Warning {
  reason: string;
  message: string;
}

export interface Obstacles {
  /** Why volumes cannot be mounted or the sandbox made. No container starts until then. */
  sandbox: Warning[];
  /** What a kubelet complains of, and goes on. */
  warnings: Warning[];
  /** Why a container cannot be set up, by its name. */
  configs: Map<string, string>;
}

export const noObstacles = (): Obstacles => ({ sandbox: [], warnings: [], configs: new Map() });

type Need = { configMap?: KeyReference; secret?: KeyReference };

async function firstMissing(needs: Need[], pod: Pod, sources: MountSources): Promise<string | undefined> {
  const byKind = ({ configMap, secret }: Need) => [["ConfigMap", configMap] as const, ["Secret", secret] as const];
  for (const [kind, reference] of needs.flatMap(byKind)) {
    if (!reference?.name || reference.optional) continue;
    const { name, key, items = [] } = reference;
    const wanted = key === undefined ? items.map((item) => item.key) : [key];
    const keys = await sources.keysOf(kind, name, wanted);
    if (!keys) return `${kind.toLowerCase()} "${name}" not found`;
    const missing = wanted.find((one) => !keys.includes(one));
    if (missing === undefined) continue;
    if (key !== undefined) return `couldn't find key ${key} in ${kind} ${pod.metadata.namespace}/${name}`;
    return kind === "Secret"
      ? `references non-existent secret key: ${missing}`
      : `configmap references non-existent config key: ${missing}`;
  }
  return undefined;
}

async function mountObstacle(volume: Volume, pod: Pod, sources: MountSources): Promise<string | undefined> {
  const { name, namespace } = pod.metadata;
  const claim = volume.ephemeral ? `${name}-${volume.name}` : volume.persistentVolumeClaim?.claimName;
  const isBound = claim === undefined || (await sources.isClaimBound(claim));
  if (!isBound) {
    const why =
      isBound === false
        ? "PVC is not bound"
        : `failed to fetch PVC from API server: persistentvolumeclaims "${claim}" not found`;
    const which = `unmounted volumes=[${volume.name}], unattached volumes=[], failed to process volumes=[${volume.name}]`;
    return `Unable to attach or mount volumes: ${which}: error processing PVC ${namespace}/${claim}: ${why}`;
  }
  const secret = volume.secret && { ...volume.secret, name: volume.secret.secretName };
  const needs = [{ configMap: volume.configMap, secret }, ...(volume.projected?.sources ?? [])];
  const missing = await firstMissing(needs, pod, sources);
  return missing && `MountVolume.SetUp failed for volume "${volume.name}" : ${missing}`;
}

function hostnameObstacle({ metadata: { name, namespace }, spec }: Pod): string | undefined {
  if (!spec.setHostnameAsFQDN || !spec.subdomain) return undefined;
  const hostname = (spec.hostname ?? name).slice(0, 63).replace(/[.-]+$/, "");
  const full = `${hostname}.${spec.subdomain}.${namespace}.svc.cluster.local`;
  if (full.length <= 64) return undefined;
  return (
    "Failed to create pod sandbox: failed to construct FQDN from pod hostname and cluster domain, " +
    `FQDN ${full} is too long (64 characters is the max, ${full.length} characters requested)`
  );
}

/** The values of `envFrom` and of the Services' variables are not known, so those may fill any gap. */
function subPathObstacle({ volumeMounts = [], env = [], envFrom }: ContainerSpec): string | undefined {
  const mayHaveValue = (name: string) =>
    /_SERVICE_|_PORT/.test(name) || env.some((one) => one.name === name && (one.value || one.valueFrom));
  for (const { subPathExpr = "" } of envFrom ? [] : volumeMounts) {
    const names = [...subPathExpr.matchAll(/\$\$|\$\(([^)]*)\)/g)].flatMap(([, name]) => name ?? []);
    const missing = [...new Set(names)].filter((name) => !mayHaveValue(name)).sort();
    if (missing.length > 0) return `missing value for ${missing.join(", ")}`;
  }
  return undefined;
}

async function configObstacle(container: ContainerSpec, pod: Pod, sources: MountSources): Promise<string | undefined> {
  const { envFrom = [], env = [], securityContext } = container;
  const needs = [
    ...envFrom.map(({ configMapRef, secretRef }) => ({ configMap: configMapRef, secret: secretRef })),
    ...env.map(({ valueFrom }) => ({ configMap: valueFrom?.configMapKeyRef, secret: valueFrom?.secretKeyRef })),
  ];
  const missing = (await firstMissing(needs, pod, sources)) ?? subPathObstacle(container);
  const { runAsNonRoot, runAsUser } = { ...pod.spec.securityContext, ...securityContext };
  if (missing || !runAsNonRoot || runAsUser !== 0) return missing;
  const { name, namespace, uid } = pod.metadata;
  return `container's runAsUser breaks non-root policy (pod: "${name}_${namespace}(${uid})", container: ${container.name})`;
}

async function sandboxObstacles(pod: Pod, sources: MountSources): Promise<Warning[]> {
  const obstacles: Warning[] = [];
  // A kubelet skips a volume that no container uses.
  const uses = specsOf(pod).flatMap(({ volumeMounts = [], volumeDevices = [] }) => [...volumeMounts, ...volumeDevices]);
  for (const volume of pod.spec.volumes ?? []) {
    const message = uses.some(({ name }) => name === volume.name) && (await mountObstacle(volume, pod, sources));
    if (message) obstacles.push({ reason: "FailedMount", message });
  }
  const message = obstacles.length === 0 && hostnameObstacle(pod);
  return message ? [{ reason: "FailedCreatePodSandBox", message }] : obstacles;
}

async function pullSecretWarnings(pod: Pod, sources: MountSources): Promise<Warning[]> {
  const missing: string[] = [];
  for (const { name } of pod.spec.imagePullSecrets ?? []) {
    if (name && !(await sources.keysOf("Secret", name, []))) missing.push(name);
  }
  const message = `Unable to retrieve some image pull secrets (${missing.join(", ")}); attempting to pull the image may not succeed.`;
  return missing.length > 0 ? [{ reason: "FailedToRetrieveImagePullSecret", message }] : [];
}

export async function findObstacles(pod: Pod, sources: MountSources): Promise<Obstacles> {
  const obstacles = noObstacles();
  if (!hasSandbox(pod)) {
    obstacles.sandbox = await sandboxObstacles(pod, sources);
    obstacles.warnings = await pullSecretWarnings(pod, sources);
  }
  for (const container of specsOf(pod)) {
    const missing = await configObstacle(container, pod, sources);
    if (missing) obstacles.configs.set(container.name, missing);
  }
  return obstacles;
}

// Which keys each ConfigMap and Secret has. Their values are not held.

interface Keyed extends ApiObject {
  keys: string[];
}

function keep(object: JsonMap): Keyed {
  const { apiVersion, kind, metadata } = typed(object);
  const keys = [object.data, object.binaryData].filter(isMap).flatMap((data) => Object.keys(data));
  return { apiVersion, kind, metadata: { ...metadata, annotations: undefined }, keys };
}

export function watchKeys(api: Api, onNamespaceChange: (namespace?: string) => void) {
  const inform = (kind: string) =>
    api.inform<Keyed>(core(kind), { keep, onChange: ({ metadata }) => onNamespaceChange(metadata.namespace) });
  const informers = { ConfigMap: inform("ConfigMap"), Secret: inform("Secret") };
  return async (
    kind: keyof typeof informers,
    name: string,
    namespace: string,
    wanted: string[],
    signal: AbortSignal,
  ) => {
    const known = informers[kind].get(name, namespace)?.keys;
    if (known && wanted.every((key) => known.includes(key))) return known;
    // Not every reference is validated, and such a name cannot be asked for.
    if (!/^[a-z\d][a-z\d.-]*$/.test(name)) return undefined;
    // The watch may be behind, so the server is asked before the pod's status reports a missing key.
    const object = await api.client.get(core(kind, name, namespace), signal);
    return object && keep(object).keys;
  };
}
