// URLs from names and labels. Text that would change a URL's meaning is refused, as client-go refuses it.

import type { Resource } from "../data/objects.ts";
import { everyNamespace, formatLabels, type Query, requireLabel } from "../data/objects.ts";
import { UserError } from "../util/errors.ts";
import { apiPath } from "./discovery.ts";

function segment(text: string): string {
  if (/^\.{0,2}$|[/%]/.test(text)) throw new UserError(`${JSON.stringify(text)} cannot be a name in Kubernetes`);
  return encodeURIComponent(text);
}

/** Without a namespace, the path covers all namespaces. */
export function collectionPath(resource: Resource, namespace?: string): string {
  const scope =
    resource.namespaced && namespace !== undefined && namespace !== everyNamespace
      ? `/namespaces/${segment(namespace)}`
      : "";
  return `${apiPath(resource.apiVersion)}${scope}/${resource.plural}`;
}

export function objectPath(resource: Resource, { namespace, name = "" }: Query): string {
  return `${collectionPath(resource, namespace)}/${segment(name)}`;
}

export function selectionPath(resource: Resource, query: Query, more: Record<string, string> = {}): string {
  const parameters = new URLSearchParams(more);
  if (query.name !== undefined) {
    segment(query.name);
    parameters.set("fieldSelector", `metadata.name=${query.name.replace(/[\\,=]/g, "\\$&")}`);
  } else if (query.labels && Object.keys(query.labels).length > 0) {
    for (const [key, value] of Object.entries(query.labels)) requireLabel(key, value);
    parameters.set("labelSelector", formatLabels(query.labels));
  }
  const path = collectionPath(resource, query.namespace);
  return parameters.size > 0 ? `${path}?${parameters}` : path;
}
