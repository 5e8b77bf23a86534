// Tells a run whether a test has said how a simulated pod is to end.

import type { JsonMap } from "../../../data/json.ts";
import type { Client } from "../../../kube/client.ts";
import { core } from "../api.ts";
import { type ApiObject, type Pod, specsOf, typed } from "../objects.ts";
import { ruleIn, ruleQuery, settingsFor } from "./faults.ts";
import { readAnnotations } from "./settings.ts";

/** `pod` may be made from a Job's template. */
export async function hasInjectedOutcome(client: Client, object: JsonMap, signal: AbortSignal): Promise<boolean> {
  const pod = typed<Pod>(object);
  const [namespace, rules] = await Promise.all([
    client.peek(core("Namespace", pod.metadata.namespace), signal),
    client
      .list(ruleQuery, signal)
      .catch(() => client.list({ ...ruleQuery, namespace: pod.metadata.namespace }, signal)),
  ]);
  const annotations = readAnnotations(namespace && typed<ApiObject>(namespace).metadata.annotations, "namespace");
  const read = rules.objects.map(ruleIn);
  return specsOf(pod).some((container) => {
    const settings = settingsFor(pod, container, annotations, read);
    return [settings.fault, settings["exit-code"], settings["run-time"]].some((value) => value !== undefined);
  });
}
