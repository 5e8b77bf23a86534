// A provisioner of volumes, which by default hold nothing. The real controller binds and releases them.
import type { Informer } from "../../kube/informer.ts";
import { type Api, core } from "./api.ts";
import type { ApiObject, VolumeClaim } from "./objects.ts";

interface StorageClass extends ApiObject {
  provisioner: string;
  reclaimPolicy?: string;
  mountOptions?: string[];
}

interface PersistentVolume extends ApiObject {
  spec: {
    csi?: { driver: string };
    hostPath?: { path: string };
    persistentVolumeReclaimPolicy?: string;
    capacity: { storage: string };
  };
  status?: { phase?: string };
}

/** Where the volumes' data is. */
export interface Storage {
  /** That of the default class. */
  provisioner: string;
  /** Gives the source for the volume's spec. */
  create(name: string, claim: VolumeClaim, signal: AbortSignal): Promise<object>;
  owns(volume: PersistentVolume): boolean;
  remove(name: string, signal: AbortSignal): Promise<void>;
}

const driver = "simulated.seatrial";
const nowhere: Storage = {
  provisioner: driver,
  create: async (_, { metadata }) => ({ csi: { driver, volumeHandle: metadata.uid } }),
  owns: ({ spec }) => spec.csi?.driver === driver,
  remove: async () => {},
};
// Suites written for kind and minikube make classes of their own with these.
const provisioners = [driver, "rancher.io/local-path", "k8s.io/minikube-hostpath"];
const storageClasses = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass" };

/** It has the same name and binding mode as kind's. */
export function createDefaultClass(api: Api, signal: AbortSignal, { provisioner } = nowhere): Promise<void> {
  const standard = {
    metadata: { name: "standard", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
    provisioner,
    volumeBindingMode: "WaitForFirstConsumer",
    allowVolumeExpansion: true,
  };
  return api.createIfAbsent(storageClasses, standard, signal);
}

export function runVolumes(api: Api, onClaim: (claim: VolumeClaim) => void, storage = nowhere): Informer<VolumeClaim> {
  const claimQueue = api.queue("PersistentVolumeClaim", async (name, namespace, signal) => {
    const claim = claims.get(name, namespace);
    if (!claim || claim.metadata.deletionTimestamp) return undefined;
    await (claim.spec.volumeName ? expand : provision)(api, claim, storage, signal);
    return undefined;
  });
  const volumeQueue = api.queue("PersistentVolume", async (name, _, signal) => {
    const volume = volumes.get(name);
    if (!volume || !storage.owns(volume) || volume.metadata.deletionTimestamp) return undefined;
    const isSpent = volume.status?.phase === "Released" && volume.spec.persistentVolumeReclaimPolicy === "Delete";
    if (!isSpent) return undefined;
    await storage.remove(name, signal);
    await api.delete(volume, {}, signal);
    return undefined;
  });
  const claims: Informer<VolumeClaim> = api.inform<VolumeClaim>(core("PersistentVolumeClaim"), {
    onChange(claim) {
      claimQueue.add(claim.metadata);
      onClaim(claim);
    },
  });
  const volumes: Informer<PersistentVolume> = api.inform<PersistentVolume>(core("PersistentVolume"), {
    onChange: (volume) => volumeQueue.add(volume.metadata),
  });
  return claims;
}

async function provision(api: Api, claim: VolumeClaim, storage: Storage, signal: AbortSignal): Promise<void> {
  const { metadata, spec } = claim;
  const { name, namespace, uid, annotations } = metadata;
  const provisioner = annotations?.["volume.kubernetes.io/storage-provisioner"] ?? "";
  if (!provisioners.includes(provisioner)) return;
  const storageClassName = annotations?.["volume.beta.kubernetes.io/storage-class"] ?? spec.storageClassName;
  const found = await api.client.get({ ...storageClasses, name: storageClassName }, signal);
  if (!found) throw new Error(`there is no StorageClass ${storageClassName}`);
  const { reclaimPolicy, mountOptions } = found as unknown as StorageClass;
  const volume = {
    metadata: { name: `pvc-${uid}`, annotations: { "pv.kubernetes.io/provisioned-by": provisioner } },
    spec: {
      storageClassName,
      accessModes: spec.accessModes,
      volumeMode: spec.volumeMode,
      capacity: { storage: spec.resources.requests.storage },
      claimRef: { apiVersion: "v1", kind: "PersistentVolumeClaim", name, namespace, uid },
      persistentVolumeReclaimPolicy: reclaimPolicy,
      mountOptions,
      ...(await storage.create(`pvc-${uid}`, claim, signal)),
    },
  };
  await api.createIfAbsent(core("PersistentVolume"), volume, signal);
}

async function expand(api: Api, claim: VolumeClaim, storage: Storage, signal: AbortSignal): Promise<void> {
  const { volumeName, resources } = claim.spec;
  const capacity = { storage: resources.requests.storage };
  // A volume made for this claim began at its size, and the server lets a bound claim only grow.
  if (volumeName !== `pvc-${claim.metadata.uid}` || claim.status?.phase !== "Bound") return;
  if (claim.status.capacity?.storage === capacity.storage) return;
  const query = core("PersistentVolume", volumeName);
  const volume = (await api.client.get(query, signal)) as PersistentVolume | undefined;
  if (!volume || !storage.owns(volume)) return;
  await api.client.patch(query, { spec: { capacity } }, { signal });
  await api.writeStatus(claim, { capacity }, signal);
}
