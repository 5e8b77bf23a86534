// What one write did to an object, and who made it.
import { differencesBetween } from "../../data/differences.ts";
import { formatPath, getKey, getList, getString, type Json, type JsonMap } from "../../data/json.ts";
import { managerOf } from "../../data/managers.ts";
import { formatValue } from "../../data/values.ts";
import type { Interval } from "../api.ts";

export type FieldChange = NonNullable<Interval["changes"]>[number];

export interface Write {
  changes: FieldChange[];
  manager?: string;
}

export function writeBetween(before: JsonMap, after: JsonMap): Write {
  const differences = differencesBetween(before, after);
  // The managedFields entry whose time changed identifies the writer best: a field may have no owner, or several.
  const moved = movedManager(before, after);
  const owners = differences.map(([path]) => moved ?? managerOf(after, path));
  const manager = moved ?? owners.find(Boolean);
  const changes = differences.map(([path, was, is], i) => ({
    path: formatPath(path),
    before: formatValue(was),
    after: formatValue(is),
    manager: owners[i] ?? manager,
  }));
  return { changes, manager };
}

/** The manager with the earliest entry in managedFields. */
export function creatorOf(object: JsonMap): string | undefined {
  const entries = entriesOf(object).filter((entry) => !getKey(entry, "subresource"));
  return getString(entries.sort((a, b) => timeOf(a).localeCompare(timeOf(b)))[0], "manager");
}

export const managersOf = (object: JsonMap): string[] =>
  entriesOf(object).flatMap((entry) => getString(entry, "manager") ?? []);

/** Kubernetes' own controllers, and the tests themselves. */
export const isKubernetes = (manager = ""): boolean =>
  /^(kube-(controller-manager|scheduler|apiserver)|kubelet|k3s|clusterrole-aggregation-controller)$/.test(manager);
export const isHarness = (manager = ""): boolean => manager === "seatrial";

const entriesOf = (object: JsonMap) => getList(object, "metadata", "managedFields");
const timeOf = (entry: Json) => getString(entry, "time") ?? "";

/** Times are in whole seconds, so a manager's second write in one second does not show here. */
function movedManager(before: JsonMap, after: JsonMap): string | undefined {
  const stamp = (entry: Json) => `${getKey(entry, "manager")} ${getKey(entry, "subresource")} ${timeOf(entry)}`;
  const known = new Set(entriesOf(before).map(stamp));
  const moved = entriesOf(after).filter((entry) => !known.has(stamp(entry)));
  return moved.length === 1 ? getString(moved[0], "manager") : undefined;
}
