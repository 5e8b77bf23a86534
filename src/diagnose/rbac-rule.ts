// The rule that would have allowed a request.
import type { Permission } from "../record/events.ts";

/** For a list, a cache needs the other two verbs too. */
export function ruleAdvice({ verb, group, resource }: Permission, isInformer: boolean, file?: string): string[] {
  const verbs = isInformer && verb === "list" ? ["get", "list", "watch"] : [verb];
  const rule = `{apiGroups: [${group || '""'}], resources: [${resource}], verbs: [${verbs.join(", ")}]}`;
  return [
    `add this rule${file ? ` to ${file}` : ""}: ${rule}`,
    `or the marker: // +kubebuilder:rbac:groups=${group || '""'},resources=${resource},verbs=${verbs.join(";")}`,
  ];
}
