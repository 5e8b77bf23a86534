import { getKey, getList, getString, type Json, type JsonMap } from "../../data/json.ts";
import type { Update } from "./watches.ts";

/** The statuses of a pod's containers, init containers first. */
export function containersOf(pod: JsonMap | undefined): Json[] {
  return [...getList(pod, "status", "initContainerStatuses"), ...getList(pod, "status", "containerStatuses")];
}

export const restartsOf = (container: Json | undefined): number => Number(getKey(container, "restartCount") ?? 0);

/** The status that the same container had before the update. */
export function earlierStatus({ before }: Update, container: Json): Json | undefined {
  return containersOf(before).find((one) => getKey(one, "name") === getKey(container, "name"));
}

export function podLocator({ locator, uid, object }: Update, container?: string): Record<string, string> {
  const node = getString(object, "spec", "nodeName");
  return { ...locator, pod: locator.name, uid, ...(node && { node }), ...(container && { container }) };
}
