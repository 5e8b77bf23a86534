import { getKey, getString, type Json } from "../../data/json.ts";
import { containerStatuses } from "../../data/objects.ts";
import type { Update } from "./watches.ts";

export const restartsOf = (container: Json | undefined): number => Number(getKey(container, "restartCount") ?? 0);

/** The status that the same container had before the update. */
export function earlierStatus({ before }: Update, container: Json): Json | undefined {
  return containerStatuses(before).find((one) => getKey(one, "name") === getKey(container, "name"));
}

export function podLocator({ locator, uid, object }: Update, container?: string): Record<string, string> {
  const node = getString(object, "spec", "nodeName");
  return { ...locator, pod: locator.name, uid, ...(node && { node }), ...(container && { container }) };
}
