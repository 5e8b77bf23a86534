// Which path serves a kind. Each API version is asked by itself, so a broken aggregated API harms no other.
import { getKey, getList, getString, type Json } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import { didYouMean } from "../data/spelling.ts";
import { unlessAborted, withTimeout } from "../data/time.ts";
import { hasStatus, UnservedKindError } from "./errors.ts";

export interface Resource {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  verbs: string[];
  hasStatus: boolean;
}

type Kind = Pick<Query, "apiVersion" | "kind">;
type Get = (path: string, signal: AbortSignal) => Promise<Json>;

const answerMs = 15_000;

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

  /** Every resource, in its group's preferred version unless all are asked for. Groups that do not answer are left out. */
  async everything(signal: AbortSignal, inAllVersions = false): Promise<Resource[]> {
    const groups = getList(await this.#get("/apis", signal), "groups");
    const offered = groups.flatMap((group) => [
      getKey(group, "preferredVersion"),
      ...(inAllVersions ? getList(group, "versions") : []),
    ]);
    const versions = [...new Set(["v1", ...offered.flatMap((version) => getString(version, "groupVersion") ?? [])])];
    const answers = await Promise.all(versions.map((version) => this.resources(version, signal).catch(() => [])));
    return answers.flat();
  }

  async #ask(apiVersion: string): Promise<Resource[]> {
    const reply = await withTimeout(answerMs, undefined, (signal) => this.#get(apiPath(apiVersion), signal)).catch(
      (error) => {
        if (hasStatus(error, 404)) return null;
        throw error;
      },
    );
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

// Kubernetes' own mapper knows each kind in lower case too.
function pick(resources: Resource[], { kind }: Kind): Resource | undefined {
  return resources.find((resource) => resource.kind === kind || resource.kind.toLowerCase() === kind);
}
