// Which requests a fault is about.
import type { WriteMatcher } from "../../plan/faults.ts";
import { matchesWildcards } from "../../util/wildcards.ts";
import { listSome } from "../../util/words.ts";
import { isHousekeeping, isLockRenewal, type SeenRequest } from "../traffic.ts";

type Write = Pick<SeenRequest, "verb" | "group" | "resource" | "kind" | "name" | "changes" | "isEffective">;

export const isOneOf = (kinds: string[], kind = ""): boolean =>
  kinds.some((one) => one.toLowerCase() === kind.toLowerCase());

/** Goes by the URL alone, which has no name for a create. */
export function mayMatch(at: WriteMatcher, write: Write, namespace: string): boolean {
  const [, subresource = ""] = write.resource.split("/");
  const pattern = at.name?.replaceAll("$NAMESPACE", namespace);
  return (
    !isHousekeeping(write) &&
    (at.verb ?? write.verb) === write.verb &&
    (at.kind === undefined || isOneOf([at.kind], write.kind)) &&
    (at.subresource ?? subresource) === subresource &&
    (pattern === undefined || write.name === undefined || matchesWildcards(pattern, write.name))
  );
}

/** Whether a write can be chosen at all. */
export const counts = (write: Write): boolean => !!write.isEffective && !isHousekeeping(write) && !isLockRenewal(write);

export function matches(at: WriteMatcher, write: Write, namespace: string): boolean {
  const isChanged = (field: string) =>
    write.changes?.some(({ path }) => path === field || path.startsWith(`${field}.`) || path.startsWith(`${field}[`));
  return (
    counts(write) &&
    mayMatch(at, { ...write, name: write.name ?? "" }, namespace) &&
    (at.changes ?? []).every(isChanged)
  );
}

/** `delete StatefulSet web`, `update Widget/status w`. */
export function describeWrite({ verb, resource, kind, name }: Write): string {
  const [plural, subresource] = resource.split("/");
  return [verb, `${kind ?? plural}${subresource ? `/${subresource}` : ""}`, name].filter(Boolean).join(" ");
}

export function describeWithChanges(write: Write): string {
  const paths = write.verb === "create" ? [] : (write.changes ?? []).map(({ path }) => path);
  return `${describeWrite(write)}${paths.length > 0 ? ` (${listSome(paths, 4)})` : ""}`;
}
