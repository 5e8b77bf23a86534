// Naming Kubernetes objects, and reading the fields that all of them have.
import { type Source, UserError } from "../util/errors.ts";
import { getList, getPath, getString, isMap, type Json, type JsonMap } from "./json.ts";

/** One object by name, or all of a kind that carry the labels. A cluster-scoped kind ignores the namespace. */
export interface Query {
  apiVersion: string;
  kind: string;
  name?: string;
  namespace?: string;
  labels?: Record<string, string>;
}

export type Kind = Pick<Query, "apiVersion" | "kind">;

/** A kind that the cluster serves. */
export interface Resource extends Kind {
  plural: string;
  namespaced: boolean;
  verbs: string[];
  hasStatus: boolean;
}

/** Makes a query list all namespaces. It is not `*`, because a test may write that by mistake. */
export const everyNamespace = "every namespace";

/** On each namespace that a run creates, with the run's id. */
export const runLabel = "seatrial/run";

export const namespaceQuery = (name?: string): Query => ({ apiVersion: "v1", kind: "Namespace", name });

export const kindOf = (object: Json): string => getString(object, "kind") ?? "";
export const nameOf = (object: Json): string => getString(object, "metadata", "name") ?? "";
export const uidOf = (object: Json): string | undefined => getString(object, "metadata", "uid");
export const versionOf = (object: Json): string | undefined => getString(object, "metadata", "resourceVersion");
export const isTerminating = (object: Json): boolean => !!getString(object, "metadata", "deletionTimestamp");

/** Whether it waits for a controller that is not part of Kubernetes. */
export function hasOthersFinalizer(object: JsonMap): boolean {
  const own =
    /^(foregroundDeletion|orphan|kubernetes|([\w.-]+\.)?kubernetes\.io\/.*|customresourcecleanup\.apiextensions\.k8s\.io)$/;
  return getList(object, "metadata", "finalizers").some((finalizer) => !own.test(String(finalizer)));
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes("/") ? apiVersion.slice(0, apiVersion.indexOf("/")) : "";
}

/** Going by the name alone: Kubernetes keeps the groups without a dot, and those under k8s.io, for itself. */
export function isBuiltIn(apiVersion: string): boolean {
  return /^[^.]*$|\.k8s\.io$/.test(groupOf(apiVersion));
}

/** Undefined if any value is not a string, as with Kubernetes' own accessor. */
export function labelsOf(object: Json): Record<string, string> | undefined {
  const labels = getPath(object, "metadata", "labels");
  const usable = isMap(labels) && Object.values(labels).every((value) => typeof value === "string");
  return usable ? (labels as Record<string, string>) : undefined;
}

/** The condition of that type, if it has that status. */
export function conditionOf(object: Json | undefined, type: string, status?: string): Json | undefined {
  return getList(object, "status", "conditions").find(
    (one) => getString(one, "type") === type && (status === undefined || getString(one, "status") === status),
  );
}

/** Init containers first. */
export function containerStatuses(pod: Json | undefined): Json[] {
  return [...getList(pod, "status", "initContainerStatuses"), ...getList(pod, "status", "containerStatuses")];
}

/** The query that finds an object, or the candidates for a partial one that has no name. */
export function queryFor(object: JsonMap): Query {
  const name = nameOf(object) || undefined;
  return {
    apiVersion: getString(object, "apiVersion") ?? "",
    kind: kindOf(object),
    name,
    namespace: getString(object, "metadata", "namespace") || undefined,
    labels: name ? undefined : labelsOf(object),
  };
}

export function isSecret({ apiVersion, kind }: Kind): boolean {
  return groupOf(apiVersion) === "" && kind.toLowerCase() === "secret";
}

export function isCrd({ apiVersion, kind }: Kind): boolean {
  return groupOf(apiVersion) === "apiextensions.k8s.io" && kind === "CustomResourceDefinition";
}

const labelName = /^[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?$/;

export function requireLabel(key: string, value: string, source?: Source): void {
  const name = key.replace(/^[a-z0-9.-]{1,253}\//, "");
  if (labelName.test(name) && (value === "" || labelName.test(value))) return;
  throw new UserError(`${JSON.stringify(`${key}=${value}`)} cannot be a label in Kubernetes`, source);
}

export function formatLabels(labels: Record<string, string> = {}): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(",");
}

/** `Deployment web`, `Deployment prod/web`, `Pod with app=web`, `Pod in prod`. */
export function formatQuery({ kind, name, namespace, labels }: Query): string {
  if (name) return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
  const selector = formatLabels(labels);
  return `${kind}${selector ? ` with ${selector}` : ""}${namespace ? ` in ${namespace}` : ""}`;
}

/** `Pod web-1`, without the namespace. */
export function formatObject(object: Json): string {
  return `${kindOf(object)} ${nameOf(object)}`;
}
