// `data.resources`: which kinds are watched, and where their objects go.
import type { Reference } from "../../checks/rego/outline.ts";
import type { Entry } from "../../checks/rego/store.ts";
import { type Source, UserError } from "../../data/errors.ts";
import { getString, type JsonMap } from "../../data/json.ts";
import { everyNamespace, groupOf, nameOf, type Query } from "../../data/objects.ts";
import { listSome } from "../../data/words.ts";
import type { View } from "../../plan/checks.ts";
import type { Runtime, ServedKind } from "../../plan/runtime.ts";

interface Watch {
  plural: string;
  query: Query;
  /** As last seen. */
  objects: readonly JsonMap[];
}

export interface Selection {
  queries: Query[];
  /** Takes in the answers to the queries, and gives all of `data.resources`. */
  entries(views: View[]): Entry[];
}

export class Resources {
  /** Where to look if the user may not list a kind in all namespaces. */
  readonly #namespaces: readonly string[];
  readonly #namesDefault: boolean;
  readonly #watches = new Map<string, Watch[]>();
  #served: ServedKind[] = [];
  #versions: Entry[] = [];

  /** With `namesDefault`, the objects in `default` are also where those of any other namespace would be. */
  constructor(namespaces: readonly string[], namesDefault = false) {
    this.#namespaces = namespaces;
    this.#namesDefault = namesDefault;
  }

  get plurals(): Set<string> {
    return new Set(this.#served.map(({ plural }) => plural));
  }

  get objects(): JsonMap[] {
    return [...this.#watches.values()].flat().flatMap(({ objects }) => objects);
  }

  isWatched(plural: string): boolean {
    return [...this.#watches.values()].some(([watch]) => watch?.plural === plural);
  }

  hasNamespace(name: string): boolean {
    return this.#namespaces.includes(name);
  }

  isNamespaced(plural: string): boolean {
    return this.#served.some((kind) => kind.plural === plural && kind.namespaced);
  }

  async discover(runtime: Runtime): Promise<void> {
    this.#served = await runtime.allServed();
    const byPlural = new Map<string, JsonMap[]>();
    for (const { apiVersion, kind, plural } of this.#served) {
      const version = { Group: groupOf(apiVersion), Version: apiVersion.split("/").at(-1) ?? "", Kind: kind };
      byPlural.set(plural, [...(byPlural.get(plural) ?? []), version]);
    }
    this.#versions = [...byPlural].map(([plural, versions]) => [["resources", plural, ".versions"], versions]);
  }

  /** In every group that has such a resource, by its preferred version. */
  async watchPlural(plural: string, runtime: Runtime): Promise<void> {
    const kinds = this.#served.filter((kind) => kind.plural === plural);
    const preferred = kinds.filter((kind) => kinds.find((other) => keyOf(other) === keyOf(kind)) === kind);
    // Paths leave out the group, and the later watch wins. So the core group's Events are the ones that are seen.
    for (const kind of preferred.toReversed()) if (!this.#watches.has(keyOf(kind))) await this.watch(kind, runtime);
  }

  async watch(served: ServedKind, runtime: Runtime): Promise<void> {
    const { apiVersion, kind, plural, verbs } = served;
    const key = keyOf(served);
    if (!verbs.includes("list") || this.#watches.get(key)?.[0]?.query.apiVersion === apiVersion) return;
    const namespaces = await this.#listableNamespaces(served, runtime);
    const watches = namespaces.map((namespace) => ({ plural, query: { apiVersion, kind, namespace }, objects: [] }));
    this.#watches.delete(key);
    this.#watches.set(key, watches);
  }

  /** Only the watches that these reads can see, so that no other change wakes a check. */
  select(reads: readonly Reference[]): Selection {
    const { plurals } = this;
    const isPlural = (key: string) => plurals.has(key) && !this.hasNamespace(key);
    const canSee = ([first, second]: Reference, plural: string) =>
      first === undefined || first === plural || (second === undefined ? !isPlural(first) : second === plural);
    const all = [...this.#watches.values()].flat();
    const chosen = all.filter(({ plural }) => reads.some((read) => canSee(read, plural)));
    return {
      queries: chosen.map(({ query }) => query),
      entries: (views) => {
        for (const [i, watch] of chosen.entries()) watch.objects = views[i]?.objects ?? [];
        return [...this.#versions, ...all.flatMap((watch) => this.#entriesOf(watch))];
      },
    };
  }

  #entriesOf({ plural, objects }: Watch): Entry[] {
    return objects.flatMap((object) => {
      const namespace = getString(object, "metadata", "namespace");
      const under = (...scope: string[]): Entry => [["resources", ...scope, plural, nameOf(object)], object];
      if (!namespace) return [under()];
      if (namespace !== "default") return [under(namespace)];
      return this.#namesDefault ? [under(), under(namespace)] : [under()];
    });
  }

  async #listableNamespaces({ apiVersion, kind, plural, namespaced }: ServedKind, runtime: Runtime) {
    if (!namespaced || this.#namespaces.length === 0) return [everyNamespace];
    try {
      // No object has this label, so the answer is short.
      await runtime.read({ apiVersion, kind, namespace: everyNamespace, labels: { "seatrial/none": "true" } });
    } catch (error) {
      if (!(error instanceof Error && "status" in error && error.status === 403)) return [everyNamespace];
      runtime.warn(`this user may not list all ${plural}, so Rego sees only those in ${this.#namespaces.join(", ")}`);
      return this.#namespaces;
    }
    return [everyNamespace];
  }
}

/** For a resource that was not found. If it belongs to a broken API, Rego would take its objects for absent. */
export function requireUnserved(plural: string, runtime: Runtime, source?: Source): void {
  const broken = runtime.brokenApis();
  if (broken.length === 0) return;
  throw new UserError(
    `cannot tell whether the cluster has ${plural}, since ${listSome(broken)} does not answer`,
    source,
  );
}

const keyOf = ({ apiVersion, plural }: ServedKind) => `${groupOf(apiVersion)}/${plural}`;
