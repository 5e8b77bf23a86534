// Halves the time that deleting a namespace with pods takes. The namespace controller starts 5 s after the deletion,
// and retries 5 s later if pods remain. So we delete the pods just before it starts, but no sooner, because finalizers
// and operators rely on the pods still running in those seconds.
import { isDeepStrictEqual } from "node:util";
import type { Informer } from "../../kube/informer.ts";
import { type Api, core } from "./api.ts";
import type { ApiObject, Pod } from "./objects.ts";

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
