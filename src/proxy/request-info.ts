// What a request asks of the API server, read from its method and URL as the server's RequestInfoFactory reads it.
import { unescape as unescapeUrl } from "node:querystring";
import type { Permission } from "../record/events.ts";

export interface RequestInfo extends Permission {
  apiVersion: string;
  /** Without the subresource. */
  plural: string;
  subresource?: string;
  /** From discovery, since the URL does not say. */
  kind?: string;
  namespace?: string;
  name?: string;
  parameters: URLSearchParams;
}

const verbs: Record<string, string> = {
  GET: "get",
  HEAD: "get",
  POST: "create",
  PUT: "update",
  PATCH: "patch",
  DELETE: "delete",
};

/** Undefined for discovery, health checks and the other paths that name no resource. */
export function requestInfoOf(method: string, url: string): RequestInfo | undefined {
  const [, path = "", query] = /^([^?]*)(?:\?(.*))?$/s.exec(url) ?? [];
  const [root, ...parts] = path
    .replace(/^\/+|\/+$/g, "")
    .split("/")
    .map((part) => unescapeUrl(part));
  const group = root === "apis" ? parts.shift() : root === "api" ? "" : undefined;
  const version = parts.shift();
  const isOldWatch = parts[0] === "watch" && parts.shift() !== undefined;
  const namespace = parts[0] === "namespaces" ? parts[1] : undefined;
  if (namespace !== undefined && parts.length > 2 && parts[2] !== "status" && parts[2] !== "finalize")
    parts.splice(0, 2);
  const [plural, named, subresource] = parts;
  let verb = isOldWatch ? "watch" : verbs[method];
  if (group === undefined || !plural || !verb) return undefined;
  const parameters = new URLSearchParams(query);
  let name = named;
  if (name === undefined && verb === "delete") verb = "deletecollection";
  if (name === undefined && verb === "get") {
    verb = /^(0|false)$/i.test(parameters.get("watch") ?? "0") ? "list" : "watch";
    name = /(?:^|,)metadata\.name==?([^,]+)/.exec(parameters.get("fieldSelector") ?? "")?.[1];
  }
  return {
    verb,
    group,
    resource: subresource ? `${plural}/${subresource}` : plural,
    apiVersion: group ? `${group}/${version}` : `${version}`,
    plural,
    subresource,
    namespace: group === "" && plural === "namespaces" ? undefined : namespace,
    name,
    parameters,
  };
}

export const isRead = ({ verb }: Permission): boolean => verb === "get" || verb === "list" || verb === "watch";

/** Any API server may answer it from its cache, however far that is behind. */
export const isListFromCache = ({ verb, parameters }: RequestInfo): boolean =>
  verb === "list" && parameters.get("resourceVersion") === "0" && !parameters.get("continue");

/** A stream to a pod, a Service or a node. */
export const isConnection = ({ resource }: Permission): boolean =>
  /\/(exec|attach|portforward|proxy|log)$/.test(resource);

/** Tokens, reviews, dry runs and connections to pods are sent as writes, and store nothing. */
export function isWrite(info: RequestInfo): boolean {
  const isReview = /^auth(entication|orization)\.k8s\.io$/.test(info.group);
  const isToken = info.subresource === "token";
  return !isRead(info) && !isReview && !isToken && !isConnection(info) && !info.parameters.has("dryRun");
}
