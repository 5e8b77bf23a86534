// Halves the time that a namespace with pods takes to go. Its controller begins 5 s after the deletion, and if pods
// outlive its first request, as those on a node always do, comes back only 5 s later. So ours are deleted just before.
import { isDeepStrictEqual } from "node:util";
import type { Informer } from "../../kube/informer.ts";
import { type Api, core } from "./api.ts";
import type { ApiObject, Pod } from "./objects.ts";

// No sooner, since finalizers and operators count on those seconds in which pods still run.
const headStartAfterMs = 4000;

export interface NamespaceParts {
  podsIn(namespace: string): Pod[];
  onAnnotations(namespace: string): void;
}

export function runNamespaces(api: Api, { podsIn, onAnnotations }: NamespaceParts): Informer<ApiObject> {
  const dueTimes = new Map<string, number>();
  const queue = api.queue("Namespace", async (name, _, signal) => {
    const dueAt = dueTimes.get(name);
    if (dueAt === undefined || Date.now() < dueAt) return dueAt;
    const pods = podsIn(name).filter(({ metadata }) => !metadata.deletionTimestamp);
    await Promise.all(pods.map((pod) => api.delete(pod, {}, signal)));
    return undefined;
  });
  return api.inform<ApiObject>(core("Namespace"), {
    onChange({ metadata }, before) {
      if (!isDeepStrictEqual(metadata.annotations, before?.metadata.annotations)) onAnnotations(metadata.name);
      if (!metadata.deletionTimestamp || dueTimes.has(metadata.name)) return;
      dueTimes.set(metadata.name, Date.now() + headStartAfterMs);
      queue.add(metadata);
    },
    onDelete: ({ metadata }) => dueTimes.delete(metadata.name),
  });
}
