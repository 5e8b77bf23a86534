// Which path serves a kind. Each API version is asked by itself, so a broken aggregated API harms no other.
import { getKey, getList, getString, type Json } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import { didYouMean } from "../data/spelling.ts";
import { TimeoutError, unlessAborted, withTimeout } from "../data/time.ts";
import { ApiError, hasStatus, UnservedKindError } from "./errors.ts";

export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: string[];
  hasStatus: boolean;
}

type Kind = Pick<Query, "apiVersion" | "kind">;
type Get = (path: string, signal: AbortSignal, accept?: string) => Promise<Json>;

const answerMs = 15_000;
const wholeListOrGroups = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join("")
  .concat("application/json");

export function apiPath(apiVersion: string): string {
  const encoded = apiVersion.split("/").map(encodeURIComponent).join("/");
  return apiVersion.includes("/") ? `/apis/${encoded}` : `/api/${encoded}`;
}

export class Discovery {
  readonly #get: Get;
  readonly #known = new Map<string, Resource[]>();
  readonly #asking = new Map<string, Promise<Resource[]>>();

  constructor(get: Get) {
    this.#get = get;
  }

  /** From memory if possible. A miss always asks the server, since kinds come and go during a run. */
  async find(kind: Kind, signal?: AbortSignal): Promise<Resource> {
    return this.recall(kind) ?? this.findAfresh(kind, signal);
  }

  recall(kind: Kind): Resource | undefined {
    return pick(this.#known.get(kind.apiVersion) ?? [], kind);
  }

  async findAfresh(kind: Kind, signal?: AbortSignal): Promise<Resource> {
    const served = await this.resources(kind.apiVersion, signal);
    const resource = pick(served, kind);
    if (resource) return resource;
    const kinds = served.map((other) => other.kind);
    throw new UnservedKindError(
      `the cluster does not serve ${kind.kind} in ${kind.apiVersion}${didYouMean(kind.kind, kinds)}`,
    );
  }

  resources(apiVersion: string, signal?: AbortSignal): Promise<Resource[]> {
    let answer = this.#asking.get(apiVersion);
    if (!answer) {
      answer = this.#ask(apiVersion).finally(() => this.#asking.delete(apiVersion));
      this.#asking.set(apiVersion, answer);
    }
    return unlessAborted(answer, signal);
  }

  /**
   * Every resource, in its group's preferred version unless all are asked for. A broken aggregated API is left out. Any
   * other failure is an error, since a kind that is left out looks like one that has no objects.
   */
  async everything(signal: AbortSignal, inAllVersions = false): Promise<Resource[]> {
    const [core, others] = await Promise.all([
      this.#known.get("v1") ?? this.resources("v1", signal),
      this.#get("/apis", signal, wholeListOrGroups),
    ]);
    const rest =
      getString(others, "kind") === "APIGroupDiscoveryList"
        ? getList(others, "items").map((group) => resourcesOfGroup(group, inAllVersions))
        : await this.#askEach(getList(others, "groups"), inAllVersions, signal);
    return [...core, ...rest.flat()];
  }

  /** Before Kubernetes 1.27, nothing but its 503 or its silence tells a broken aggregated API. */
  #askEach(groups: Json[], inAllVersions: boolean, signal: AbortSignal): Promise<Resource[][]> {
    const offered = groups.flatMap((group) => [
      getKey(group, "preferredVersion"),
      ...(inAllVersions ? getList(group, "versions") : []),
    ]);
    const versions = new Set(offered.flatMap((version) => getString(version, "groupVersion") ?? []));
    const unlessBroken = (error: unknown) =>
      hasStatus(error, 403, 503) || error instanceof TimeoutError ? [] : Promise.reject(error);
    return Promise.all([...versions].map((version) => this.resources(version, signal).catch(unlessBroken)));
  }

  async #ask(apiVersion: string): Promise<Resource[]> {
    const reply = await withTimeout(answerMs, undefined, (signal) => this.#get(apiPath(apiVersion), signal)).catch(
      (error) => {
        if (hasStatus(error, 404)) return null;
        throw error;
      },
    );
    // Taking a gateway's notice for an empty list would pass a check that something is absent.
    if (reply && getKey(reply, "resources") === undefined) {
      throw new ApiError(502, { message: `the reply to GET ${apiPath(apiVersion)} is not a list of resources` });
    }
    const paths = new Set(getList(reply, "resources").map((entry) => getString(entry, "name")));
    const resources = getList(reply, "resources")
      .map((entry) => ({
        apiVersion,
        kind: getString(entry, "kind") ?? "",
        plural: getString(entry, "name") ?? "",
        namespaced: getKey(entry, "namespaced") === true,
        verbs: getList(entry, "verbs").map(String),
        hasStatus: paths.has(`${getString(entry, "name")}/status`),
      }))
      .filter(({ plural }) => !plural.includes("/"));
    this.#known.set(apiVersion, resources);
    return resources;
  }
}

/** A version that is stale belongs to an aggregated API that does not answer. The preferred one comes first. */
function resourcesOfGroup(group: Json, inAllVersions: boolean): Resource[] {
  return getList(group, "versions")
    .slice(0, inAllVersions ? undefined : 1)
    .filter((version) => getString(version, "freshness") !== "Stale")
    .flatMap((version) =>
      getList(version, "resources").map((entry) => ({
        apiVersion: `${getString(group, "metadata", "name")}/${getString(version, "version")}`,
        kind: getString(entry, "responseKind", "kind") ?? "",
        plural: getString(entry, "resource") ?? "",
        namespaced: getString(entry, "scope") === "Namespaced",
        verbs: getList(entry, "verbs").map(String),
        hasStatus: getList(entry, "subresources").some((one) => getString(one, "subresource") === "status"),
      })),
    )
    .filter(({ kind }) => kind !== "");
}

// Kubernetes' own mapper knows each kind in lower case too.
function pick(resources: Resource[], { kind }: Kind): Resource | undefined {
  return resources.find((resource) => resource.kind === kind || resource.kind.toLowerCase() === kind);
}
