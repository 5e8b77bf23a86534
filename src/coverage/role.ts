// The least rights that would have served, as manifests and as kubebuilder markers.

import { writeYaml } from "../languages/yaml/write.ts";
import type { ResourceRights, RightsCoverage } from "../record/coverage.ts";
import { groupBy } from "../util/collections.ts";

type Rule = Omit<ResourceRights, "resource"> & { resources: string[] };

/** Resources of one group that need the same verbs share a rule. */
function rulesOf(needed: ResourceRights[]): Rule[] {
  const order = ({ namespace = "", group, resource }: ResourceRights) => `${namespace} ${group} ${resource}`;
  const sorted = needed.toSorted((a, b) => (order(a) < order(b) ? -1 : 1));
  const alike = groupBy(sorted, (one) => JSON.stringify([one.namespace, one.group, one.verbs, one.resourceNames]));
  return [...alike.values()].flatMap((same) =>
    same.slice(0, 1).map((first) => ({ ...first, resources: same.map(({ resource }) => resource) })),
  );
}

/** A ClusterRole, and a Role for each namespace in which alone a right was granted. */
export function leastRoles({ controller, needed }: RightsCoverage): string {
  const roles = [...groupBy(rulesOf(needed), ({ namespace }) => namespace)].map(([namespace, rules]) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: namespace ? "Role" : "ClusterRole",
    metadata: { name: `${controller}-role`, ...(namespace && { namespace }) },
    rules: rules.map(({ group, resources, resourceNames, verbs }) => ({
      apiGroups: [group],
      resources,
      ...(resourceNames && { resourceNames }),
      verbs,
    })),
  }));
  return roles.map(writeYaml).join("---\n");
}

export function leastMarkers({ needed }: RightsCoverage): string[] {
  return rulesOf(needed).map(({ group, resources, resourceNames, verbs, namespace }) => {
    const names = resourceNames ? `,resourceNames=${resourceNames.join(";")}` : "";
    const where = namespace ? `,namespace=${namespace}` : "";
    return `// +kubebuilder:rbac:groups=${group || '""'}${where},resources=${resources.join(";")}${names},verbs=${verbs.join(";")}`;
  });
}
