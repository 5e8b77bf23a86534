// A terminating namespace's conditions. Scripts and our own diagnosis read their messages, so they are Kubernetes' own.
import { getList, getString, type Json, type JsonMap } from "../../data/json.ts";
import { conditionOf } from "../../data/objects.ts";
import { groupBy } from "../../util/collections.ts";
import { type Content, fullName } from "./content.ts";

export interface Obstacles {
  remaining: Content[];
  /** Why some kinds could not be listed or deleted. */
  failures: string[];
  broken: readonly string[];
}

const sorted = (parts: readonly string[]) => parts.toSorted().join(", ");

export function conditionsFor(namespace: JsonMap, { remaining, failures, broken }: Obstacles): Json[] {
  const kinds = remaining.map(
    ({ resource, objects }) => `${fullName(resource)} has ${objects.length} resource instances`,
  );
  const held = remaining.flatMap(({ objects }) => objects.flatMap((one) => getList(one, "metadata", "finalizers")));
  const finalizers = [...groupBy(held, String)].map(([name, all]) => `${name} in ${all.length} resource instances`);

  type Said = [reason: string, message: string];
  const condition = (type: string, fine: Said, trouble?: Said | false) => {
    const [status, [reason, message]] = trouble ? ["True", trouble] : ["False", fine];
    const since = getString(conditionOf(namespace, type, status), "lastTransitionTime");
    return {
      type,
      status,
      reason,
      message,
      lastTransitionTime: since ?? new Date().toISOString().replace(/\.\d+/, ""),
    };
  };
  const ours = [
    condition(
      "NamespaceDeletionDiscoveryFailure",
      ["ResourcesDiscovered", "All resources successfully discovered"],
      broken.length > 0 && [
        "DiscoveryFailed",
        `Discovery failed for some groups, ${broken.length} failing: ${sorted(broken)}`,
      ],
    ),
    condition("NamespaceDeletionGroupVersionParsingFailure", [
      "ParsedGroupVersions",
      "All legacy kube types successfully parsed",
    ]),
    condition(
      "NamespaceDeletionContentFailure",
      ["ContentDeleted", "All content successfully deleted, may be waiting on finalization"],
      failures.length > 0 && [
        "ContentDeletionFailed",
        `Failed to delete all resource types, ${failures.length} remaining: ${sorted(failures)}`,
      ],
    ),
    condition(
      "NamespaceContentRemaining",
      ["ContentRemoved", "All content successfully removed"],
      kinds.length > 0 && ["SomeResourcesRemain", `Some resources are remaining: ${sorted(kinds)}`],
    ),
    condition(
      "NamespaceFinalizersRemaining",
      ["ContentHasNoFinalizers", "All content-preserving finalizers finished"],
      finalizers.length > 0 && [
        "SomeFinalizersRemain",
        `Some content in the namespace has finalizers remaining: ${sorted(finalizers)}`,
      ],
    ),
  ];
  const isOthers = (one: Json) => !ours.some(({ type }) => type === getString(one, "type"));
  return [...getList(namespace, "status", "conditions").filter(isOthers), ...ours];
}
