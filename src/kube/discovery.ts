// Maps kinds to resources. Each API version is fetched separately, so a broken aggregated API affects no other.

import { getKey, getList, getString, type Json } from "../data/json.ts";
import type { Resource } from "../data/objects.ts";
import { groupOf, type Kind } from "../data/objects.ts";
import { getOrInsert } from "../util/collections.ts";
import { didYouMean } from "../util/spelling.ts";
import { TimeoutError, unlessAborted, withTimeout } from "../util/time.ts";
import { ApiError, hasStatus, UnservedKindError } from "./errors.ts";

type Get = (path: string, signal: AbortSignal, accept?: string) => Promise<Json>;
type WaitFor = (shared: Promise<Resource[]>, signal?: AbortSignal) => Resource[] | Promise<Resource[]>;

const timeoutMs = 15_000;
const acceptAggregated = ["v2", "v2beta1"]
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList,`)
  .join("")
  .concat("application/json");

const nullIfNotFound = (error: unknown) => (hasStatus(error, 404) ? null : Promise.reject(error));

export function apiPath(apiVersion: string): string {
  const encoded = apiVersion.split("/").map(encodeURIComponent).join("/");
  return apiVersion.includes("/") ? `/apis/${encoded}` : `/api/${encoded}`;
}

export class Discovery {
  /** The API versions that `allResources` last left out. */
  broken: readonly string[] = [];
  readonly #cache = new Map<string, Resource[]>();
  readonly #pending = new Map<string, Promise<Resource[]>>();

  constructor(
    private readonly get: Get,
    private readonly waitFor: WaitFor = unlessAborted,
  ) {}

  /** From the cache if possible. A miss always asks the server, since kinds come and go during a run. */
  async find(kind: Kind, signal?: AbortSignal): Promise<Resource> {
    return this.findCached(kind) ?? this.findUncached(kind, signal);
  }

  findCached(kind: Kind): Resource | undefined {
    return pick(this.#cache.get(kind.apiVersion) ?? [], kind);
  }

  async findUncached(kind: Kind, signal?: AbortSignal): Promise<Resource> {
    const served = await this.resources(kind.apiVersion, signal);
    const resource = pick(served, kind);
    if (resource) return resource;
    const kinds = served.map((other) => other.kind);
    throw new UnservedKindError(
      `the cluster does not serve ${kind.kind} in ${kind.apiVersion}${didYouMean(kind.kind, kinds)}`,
    );
  }

  /** The same kind in whichever version of its group is served now, if any is. */
  async findInAnyVersion({ apiVersion, kind }: Kind, signal: AbortSignal): Promise<Resource | undefined> {
    const group = groupOf(apiVersion);
    if (group === "") return undefined;
    const reply = await this.get(`/apis/${encodeURIComponent(group)}`, signal).catch(nullIfNotFound);
    for (const version of versionsOf(reply)) {
      const resource = pick(await this.resources(version.apiVersion, signal), { apiVersion, kind });
      if (resource) return resource;
    }
    return undefined;
  }

  async resources(apiVersion: string, signal?: AbortSignal): Promise<Resource[]> {
    const fetch = () => this.#fetch(apiVersion).finally(() => this.#pending.delete(apiVersion));
    return this.waitFor(getOrInsert(this.#pending, apiVersion, fetch), signal);
  }

  /** Every resource, by default in its preferred version. Only a broken aggregated API is left out without an error. */
  async allResources(signal: AbortSignal, inAllVersions = false): Promise<Resource[]> {
    const [core, others] = await Promise.all([
      this.#cache.get("v1") ?? this.resources("v1", signal),
      this.get("/apis", signal, acceptAggregated),
    ]);
    const isAggregated = getString(others, "kind") === "APIGroupDiscoveryList";
    const versions = getList(others, isAggregated ? "items" : "groups").flatMap((group) =>
      isAggregated ? versionsWithResources(group) : versionsOf(group),
    );
    const broken: string[] = [];
    const ask = (apiVersion: string) =>
      this.resources(apiVersion, signal).catch((error) => {
        // A kind that is left out looks like one with no objects, so any other failure is an error.
        if (!hasStatus(error, 403, 503) && !(error instanceof TimeoutError && !signal.aborted)) throw error;
        broken.push(apiVersion);
        return [];
      });
    const rest = await Promise.all(versions.map(({ apiVersion, resources }) => resources ?? ask(apiVersion)));
    this.broken = broken;
    const all = [...core, ...rest.flat()];
    if (inAllVersions) return all;
    const names = new Set<string>();
    return all.filter(({ apiVersion, plural }) => {
      const name = `${plural}.${groupOf(apiVersion)}`;
      return !names.has(name) && names.add(name);
    });
  }

  async #fetch(apiVersion: string): Promise<Resource[]> {
    const request = withTimeout(timeoutMs, undefined, (signal) => this.get(apiPath(apiVersion), signal));
    const reply = await request.catch(nullIfNotFound);
    // Treating a gateway's error page as an empty list would pass a check that something is absent.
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
    this.#cache.set(apiVersion, resources);
    return resources;
  }
}

/** Without `resources`, they must be fetched separately. */
interface Version {
  apiVersion: string;
  resources?: Resource[];
}

/** From unaggregated discovery, which is all that servers before 1.27 have. The preferred version comes first. */
function versionsOf(group: Json): Version[] {
  const offered = [getKey(group, "preferredVersion"), ...getList(group, "versions")];
  const names = new Set(offered.flatMap((version) => getString(version, "groupVersion") ?? []));
  return [...names].map((apiVersion) => ({ apiVersion }));
}

/** From aggregated discovery. A version is stale if its aggregated API did not answer the server. */
function versionsWithResources(group: Json): Version[] {
  return getList(group, "versions").map((version) => {
    const apiVersion = `${getString(group, "metadata", "name")}/${getString(version, "version")}`;
    if (getString(version, "freshness") === "Stale") return { apiVersion };
    const resources = getList(version, "resources").map((entry) => ({
      apiVersion,
      kind: getString(entry, "responseKind", "kind") ?? "",
      plural: getString(entry, "resource") ?? "",
      namespaced: getString(entry, "scope") === "Namespaced",
      verbs: getList(entry, "verbs").map(String),
      hasStatus: getList(entry, "subresources").some((one) => getString(one, "subresource") === "status"),
    }));
    return { apiVersion, resources: resources.filter(({ kind }) => kind !== "") };
  });
}

// As in client-go's mapper, a kind also matches in lower case, and the last matching resource wins. OpenShift
// lists `processedtemplates`, which stores nothing, before `templates`.
function pick(resources: Resource[], { kind }: Kind): Resource | undefined {
  const named = resources.filter((resource) => resource.kind === kind || resource.kind.toLowerCase() === kind);
  return named.findLast(({ verbs }) => verbs.includes("get")) ?? named.at(-1);
}
