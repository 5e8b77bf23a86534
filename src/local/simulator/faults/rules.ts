// A ConfigMap that injects faults into the pods that it selects, for pods whose template a test does not write.
import { parseSelector } from "../../../data/selector.ts";
import { messageOf } from "../../../util/errors.ts";
import { matchesWildcards } from "../../../util/wildcards.ts";
import type { ContainerSpec, Metadata } from "../objects.ts";
import { type Injected, readFaultSettings } from "./settings.ts";

export const ruleLabel = "seatrial/fault-rule";

export interface FaultRule extends Injected {
  /** Whether its problems concern this pod. */
  reaches(pod: Metadata): boolean;
  selects(pod: Metadata, container: ContainerSpec): boolean;
  /** Whether it picks containers itself, and so may pick init containers. */
  picksContainers: boolean;
}

const matchKeys = ["namespace", "pod", "selector", "container", "image"];

export function readRule({ name, namespace }: Metadata, data: Record<string, string>): FaultRule {
  const title = `the rule ${namespace}/${name}`;
  const entries = Object.entries(data).filter(([key]) => !matchKeys.includes(key));
  const injected = readFaultSettings(entries, (key) => `${key} of ${title}`, matchKeys);
  let hasLabels: (labels: Record<string, string>) => boolean = () => false;
  try {
    hasLabels = parseSelector(data.selector ?? "");
  } catch (error) {
    injected.problems.push(`selector of ${title} is ignored: ${messageOf(error)}`);
  }
  if (entries.length === 0) injected.problems.push(`${title} injects nothing: give it a setting, such as fault`);
  // With a misspelt `selector`, say, it would otherwise hit every pod.
  const isValid = injected.problems.length === 0;
  const fits = (key: string, text: string, fallback = "*") => matchesWildcards((data[key] ?? fallback).trim(), text);
  const reaches = (pod: Metadata) => fits("namespace", pod.namespace ?? "", namespace ?? "");
  return {
    byContainer: injected.byContainer,
    problems: injected.problems.map((problem) => problem.replace(" is ignored:", " is wrong, so the rule is ignored:")),
    picksContainers: "container" in data || "image" in data,
    reaches,
    selects: (pod, container) =>
      isValid &&
      reaches(pod) &&
      fits("pod", pod.name) &&
      hasLabels(pod.labels ?? {}) &&
      fits("container", container.name) &&
      fits("image", container.image),
  };
}
