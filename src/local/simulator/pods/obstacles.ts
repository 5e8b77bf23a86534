// What keeps a kubelet from starting a pod's containers, whatever their images hold.

import type { ContainerSpec, KeyReference, Pod, Volume } from "../objects.ts";
import { specsOf } from "../objects.ts";

export interface MountSources {
  /** Nothing if there is no such object. `wanted` are the keys that the caller will look for. */
  keysOf(kind: "ConfigMap" | "Secret", name: string, wanted: string[]): Promise<string[] | undefined>;
  isClaimBound(name: string): Promise<boolean>;
}

export interface Obstacles {
  /** Why volumes cannot be mounted. No container starts until all are. */
  mounts: string[];
  /** Why a container cannot be set up, by its name. */
  configs: Map<string, string>;
}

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
  const claim = volume.persistentVolumeClaim?.claimName;
  if (claim && !(await sources.isClaimBound(claim))) return `PVC ${pod.metadata.namespace}/${claim} is not bound`;
  const secret = volume.secret && { ...volume.secret, name: volume.secret.secretName };
  return firstMissing([{ configMap: volume.configMap, secret }, ...(volume.projected?.sources ?? [])], pod, sources);
}

async function configObstacle(container: ContainerSpec, pod: Pod, sources: MountSources): Promise<string | undefined> {
  const { envFrom = [], env = [], securityContext } = container;
  const { runAsNonRoot, runAsUser } = { ...pod.spec.securityContext, ...securityContext };
  if (runAsNonRoot && runAsUser === 0) return "container's runAsUser breaks non-root policy";
  const needs = [
    ...envFrom.map(({ configMapRef, secretRef }) => ({ configMap: configMapRef, secret: secretRef })),
    ...env.map(({ valueFrom }) => ({ configMap: valueFrom?.configMapKeyRef, secret: valueFrom?.secretKeyRef })),
  ];
  return firstMissing(needs, pod, sources);
}

export async function findObstacles(pod: Pod, sources: MountSources): Promise<Obstacles> {
  const obstacles: Obstacles = { mounts: [], configs: new Map() };
  const containers = specsOf(pod);
  // A kubelet skips a volume that no container uses, and mounts the others once, before the pod has an address.
  const uses = containers.flatMap(({ volumeMounts = [], volumeDevices = [] }) => [...volumeMounts, ...volumeDevices]);
  for (const volume of pod.status.podIP ? [] : (pod.spec.volumes ?? [])) {
    const missing = uses.some(({ name }) => name === volume.name) && (await mountObstacle(volume, pod, sources));
    if (missing) obstacles.mounts.push(`MountVolume.SetUp failed for volume "${volume.name}" : ${missing}`);
  }
  for (const container of containers) {
    const missing = await configObstacle(container, pod, sources);
    if (missing) obstacles.configs.set(container.name, missing);
  }
  return obstacles;
}

// The grammar of github.com/distribution/reference.
const host = String.raw`(?:[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?(?:\.[a-zA-Z\d](?:[a-zA-Z\d-]*[a-zA-Z\d])?)*|\[[a-fA-F\d:]+\])`;
const component = String.raw`[a-z\d]+(?:(?:[._]|__|-+)[a-z\d]+)*`;
const imageName = new RegExp(
  String.raw`^(?:${host}(?::\d+)?/)?${component}(?:/${component})*(?::\w[\w.-]{0,127})?` +
    String.raw`(?:@sha(?:256:[a-f\d]{64}|384:[a-f\d]{96}|512:[a-f\d]{128}))?$`,
);

export function isImageName(image: string): boolean {
  return image.length <= 1024 && imageName.test(image);
}
