// A ConfigMap that plants settings in the pods that it selects, for pods whose template a test does not write.
import { messageOf } from "../../../util/errors.ts";
import type { ContainerSpec, Metadata } from "../objects.ts";
import { type Injected, readSettings } from "./settings.ts";

export const ruleLabel = "seatrial/fault-rule";

export interface Rule extends Injected {
  /** Whether its problems concern this pod. */
  reaches(pod: Metadata): boolean;
  selects(pod: Metadata, container: ContainerSpec): boolean;
  /** Whether it picks containers itself, and so may pick init containers. */
  picksContainers: boolean;
}

const matchKeys = ["namespace", "pod", "selector", "container", "image"];

/** `*` stands for any text. */
export function matchesPattern(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.trim().split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

type Labels = Record<string, string>;

function parseRequirement(text: string): (labels: Labels) => boolean {
  const [, not, key, operator, operand = ""] =
    /^(!?) ?([\w./-]+)(?: ?(==?|!=| in\b| notin\b) ?([\w.-]*|\([\w., -]*\)))?$/.exec(text) ?? [];
  const isSet = operator?.endsWith("in") ?? false;
  if (key === undefined || (not && operator) || isSet !== operand.startsWith("(")) {
    throw new Error(`${JSON.stringify(text)} is not a label requirement, such as app=web or tier in (a,b)`);
  }
  const values = operand.replace(/[() ]/g, "").split(",");
  const isNegated = !!not || operator === "!=" || operator === " notin";
  return (labels) => (Object.hasOwn(labels, key) && (!operator || values.includes(labels[key] ?? ""))) !== isNegated;
}

/** As `kubectl -l` takes it. */
export function parseSelector(text: string): (labels: Labels) => boolean {
  const parts = text.replace(/\s+/g, " ").match(/(?:\([^()]*\)|[^,])+/g) ?? [];
  const requirements = parts.flatMap((part) => part.trim() || []).map(parseRequirement);
  return (labels) => requirements.every((holds) => holds(labels));
}

export function readRule({ name, namespace }: Metadata, data: Record<string, string>): Rule {
  const title = `the rule ${namespace}/${name}`;
  const entries = Object.entries(data).filter(([key]) => !matchKeys.includes(key));
  const planted = readSettings(entries, (key) => `${key} of ${title}`, matchKeys);
  let hasLabels: (labels: Labels) => boolean = () => false;
  try {
    hasLabels = parseSelector(data.selector ?? "");
  } catch (error) {
    planted.problems.push(`selector of ${title} is ignored: ${messageOf(error)}`);
  }
  if (entries.length === 0) planted.problems.push(`${title} plants nothing: give it a setting, such as fault`);
  // With a misspelt `selector`, say, it would otherwise hit every pod.
  const isSound = planted.problems.length === 0;
  const fits = (key: string, text: string) => matchesPattern(data[key] ?? "*", text);
  const reaches = (pod: Metadata) => matchesPattern(data.namespace ?? namespace ?? "", pod.namespace ?? "");
  return {
    byContainer: planted.byContainer,
    problems: planted.problems.map((problem) => problem.replace(" is ignored:", " is wrong, so the rule is ignored:")),
    picksContainers: "container" in data || "image" in data,
    reaches,
    selects: (pod, container) =>
      isSound &&
      reaches(pod) &&
      fits("pod", pod.name) &&
      hasLabels(pod.labels ?? {}) &&
      fits("container", container.name) &&
      fits("image", container.image),
  };
}
