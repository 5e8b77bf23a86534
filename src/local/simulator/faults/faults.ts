// Merges the faults injected into a container by its image tag, its namespace, the rules and its pod. The last wins.

import type { JsonMap } from "../../../data/json.ts";
import { versionOf } from "../../../data/objects.ts";
import type { Informer } from "../../../kube/informer.ts";
import { didYouMean } from "../../../util/spelling.ts";
import { sleep } from "../../../util/time.ts";
import { type Api, core } from "../api.ts";
import { type ApiObject, type ContainerSpec, type Pod, specsOf, typed } from "../objects.ts";
import { type FaultRule, readRule, ruleLabel } from "./rules.ts";
import { type FaultSettings, type Injected, readAnnotations, readImageTag } from "./settings.ts";

type RuleObject = ApiObject & { rule: FaultRule };

export const ruleQuery = { ...core("ConfigMap"), labels: { [ruleLabel]: "true" } };

export function ruleIn(object: JsonMap): FaultRule {
  const { metadata, data = {} } = typed<ApiObject & { data?: Record<string, string> }>(object);
  return readRule(metadata, data);
}

export function settingsFor(
  pod: Pod,
  container: ContainerSpec,
  namespace: Injected,
  rules: FaultRule[],
): FaultSettings {
  const isMain = pod.spec.containers.some(({ name }) => name === container.name);
  const from = ({ byContainer }: Injected, isPicked = isMain): FaultSettings => ({
    ...(isPicked ? byContainer.get("") : {}),
    ...byContainer.get(container.name),
  });
  return Object.assign(
    from(readImageTag(container.image), true),
    from(namespace),
    ...rules
      .filter((rule) => rule.selects(pod.metadata, container))
      .map((rule) => from(rule, isMain || rule.picksContainers)),
    from(readAnnotations(pod.metadata.annotations, "pod")),
  );
}

export function problemsFor(pod: Pod, namespace: Injected, rules: FaultRule[]): string[] {
  const containers = specsOf(pod);
  const names = containers.map(({ name }) => name);
  const own = readAnnotations(pod.metadata.annotations, "pod");
  const strays = [...own.byContainer.keys()]
    .filter((name) => name !== "" && !names.includes(name))
    .map((name) => `the pod's annotations name the container ${name}, which it lacks${didYouMean(name, names)}`);
  const sources = [
    ...containers.map(({ image }) => readImageTag(image)),
    namespace,
    ...rules.filter((rule) => rule.reaches(pod.metadata)),
    own,
  ];
  return [...sources.flatMap(({ problems }) => problems), ...strays];
}

export class Faults {
  readonly #rules: Informer<RuleObject>;

  constructor(
    private readonly api: Api,
    private readonly namespaces: Informer<ApiObject>,
    onRuleChange: () => void,
  ) {
    this.#rules = api.inform<RuleObject>(ruleQuery, {
      keep: (object) => ({ ...typed(object), rule: ruleIn(object) }),
      onChange: onRuleChange,
      onDelete: onRuleChange,
    });
  }

  settings(pod: Pod, container: ContainerSpec): FaultSettings {
    return settingsFor(pod, container, ...this.#around(pod));
  }

  problems(pod: Pod): string[] {
    return problemsFor(pod, ...this.#around(pod));
  }

  /** Watches are independent, so a pod can arrive before an earlier fault. A Job would then wrongly succeed. */
  async catchUp(namespace: string, signal: AbortSignal): Promise<void> {
    const { client } = this.api;
    for (;;) {
      const [own, rules] = await Promise.all([
        client.get(core("Namespace", namespace), signal),
        client.list({ ...ruleQuery, namespace }, signal),
      ]);
      const current = [...(own ? [own] : []), ...rules.objects].map(versionOf);
      const known = [this.namespaces.get(namespace) ?? [], this.#rules.list(namespace)].flat();
      const versions = known.map(({ metadata }) => metadata.resourceVersion);
      if (current.sort().join() === versions.sort().join()) return;
      await sleep(20, signal);
    }
  }

  #around({ metadata }: Pod): [Injected, FaultRule[]] {
    const order = ({ metadata }: ApiObject) => `${metadata.name}/${metadata.namespace}`;
    const rules = this.#rules.list().sort((a, b) => (order(a) < order(b) ? -1 : 1));
    const { annotations } = this.namespaces.get(metadata.namespace ?? "")?.metadata ?? {};
    return [readAnnotations(annotations, "namespace"), rules.map(({ rule }) => rule)];
  }
}
