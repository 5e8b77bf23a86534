// The data of one check: the objects that its rules may read, each at its path under `data.resources`.

import type { BadRead, RegoData, StoreContents } from "../../checks/rego/check.ts";
import type { TestRule, Tests } from "../../checks/rego/program.ts";
import { computed, each, type Key } from "../../checks/rego/reads.ts";
import type { StoreEntry } from "../../checks/rego/store.ts";
import { staleProblem } from "../../checks/stale.ts";
import { getString, type JsonMap } from "../../data/json.ts";
import type { Resource } from "../../data/objects.ts";
import { everyNamespace, nameOf, type Query, queryFor } from "../../data/objects.ts";
import type { View } from "../../plan/checks.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { badApplied, badParams, badPaths, isSkip, paramsAsNumbers, type RuleRead } from "./bad-reads.ts";
import type { Catalog } from "./catalog.ts";
import { type FieldRead, unknownFields } from "./fields.ts";
import {
  isAboutServing,
  isApplied,
  isText,
  type ResourcePath,
  readsResources,
  toResourcePath,
  versionsKey,
} from "./resource-paths.ts";

export interface CheckInputs {
  params: JsonMap;
  /** The namespace of a kuttl case. */
  caseNamespace?: string;
  /** What a document last applied. */
  last?: JsonMap;
  input?: JsonMap;
}

interface Watch {
  plural: string;
  query: Query;
  objects: readonly JsonMap[];
}

const idOf = ({ apiVersion, kind, namespace }: Query) => `${apiVersion} ${kind} ${namespace}`;

export class Resources implements RegoData {
  queries: Query[] = [];
  /** A resource that it names is not served, and no watch would tell if that changed. */
  isVolatile = false;
  readonly #reads: RuleRead[];
  #places: ResourcePath[] = [];
  #watches: Watch[] = [];
  #badReads: BadRead[] = [];

  private constructor(
    { rules }: Tests,
    private readonly catalog: Catalog,
    private readonly given: CheckInputs,
  ) {
    const known = { data: { test: { params: given.params } }, input: given.input ?? null };
    this.#reads = rules.flatMap((rule) => rule.reads(known).map((read) => ({ rule, read })));
  }

  static async of(tests: Tests, catalog: Catalog, given: CheckInputs, runtime: Runtime): Promise<Resources> {
    const resources = new Resources(tests, catalog, given);
    await resources.#resolve(runtime);
    resources.queries = resources.#watches.map(({ query }) => query);
    const { plurals } = catalog;
    resources.isVolatile = resources.#places.some(
      ({ rule, plural }) => !isSkip(rule) && isText(plural) && !plurals.has(plural),
    );
    return resources;
  }

  /** As last seen. */
  get objects(): JsonMap[] {
    return this.#watches.flatMap(({ objects }) => objects);
  }

  get isAbsence(): boolean {
    const isAwaited = ({ read, rest }: ResourcePath) => !read.isPositive && isText(rest[0]);
    return this.#places.some((place) => !isSkip(place.rule) && !isAboutServing(place) && !isAwaited(place));
  }

  get statusText(): string {
    return this.#places.map((place) => this.#statusTextAt(place)).join("\n");
  }

  fieldsRead() {
    return this.#fieldReads().flatMap(({ rule, fields, kinds }) => {
      const path = fields.map((key) => (isText(key) && !/^\d+$/.test(key) ? key : 0));
      return isSkip(rule) ? [] : kinds.map((kind) => ({ ...kind, path }));
    });
  }

  #statusTextAt({ rule, rest: [, field] }: ResourcePath): string {
    if (field !== "status" || isSkip(rule)) return "";
    const keys = this.#reads.filter((one) => one.rule === rule).flatMap(({ read }) => read.keys.filter(isText));
    return [...keys, ...rule.strings].join(" ");
  }

  /** In a loop, only the objects of the case or of the document count: others' may be stale for good. */
  async #staleReads(runtime: Runtime): Promise<BadRead[]> {
    const found: BadRead[] = [];
    for (const place of this.#places) {
      const { rule, plural, namespace } = place;
      const [name] = place.rest;
      const text = this.#statusTextAt(place);
      for (const { query, objects } of text ? this.#watches.filter((watch) => watch.plural === plural) : []) {
        const own = objects.filter((object) => {
          const where = getString(object, "metadata", "namespace");
          const isThere =
            !where ||
            (isText(namespace) || namespace === undefined
              ? where === (namespace ?? "default")
              : where === this.given.caseNamespace);
          return isThere && (!isText(name) || nameOf(object) === name);
        });
        const stale = staleProblem(own, { objects }, text, "any");
        if (stale && (await runtime.served(query))?.hasStatus)
          found.push({ rule, key: "status", message: stale.message, isFinal: false });
      }
    }
    return found;
  }

  async load(views: View[], runtime: Runtime): Promise<StoreContents> {
    if (this.isVolatile) await this.#resolve(runtime);
    const answers = new Map(this.queries.map((query, i) => [idOf(query), views[i]?.objects]));
    for (const watch of this.#watches)
      watch.objects = answers.get(idOf(watch.query)) ?? (await runtime.read(watch.query));
    const shared = this.#entries();
    return {
      entriesFor: (rule) => {
        const versions = this.#versionsFor(rule);
        return versions.length > 0 ? [...shared, ...versions] : shared;
      },
      badReads: [...this.#badReads, ...(await this.#staleReads(runtime))],
      unknownFields: () => unknownFields(this.#fieldReads(), runtime),
    };
  }

  async #resolve(runtime: Runtime): Promise<void> {
    const [catalog, { params, caseNamespace, last }] = [this.catalog, this.given];
    const reads = this.#reads.filter(({ read }) => readsResources(read));
    if (reads.some(({ read: { keys } }) => keys[2] !== "applied" || keys[3] !== "last"))
      await catalog.discover(runtime);
    const { plurals } = catalog;
    const applied = reads.filter(({ read }) => isApplied(read, plurals));
    const others = reads.filter((one) => !applied.includes(one));
    const mayBeNamespace = ([, , first, second]: Key[]) =>
      isText(first) &&
      second !== versionsKey &&
      !catalog.namespaces.has(first) &&
      (!plurals.has(first) || (isText(second) && plurals.has(second)));
    if (others.some(({ read }) => mayBeNamespace(read.keys))) await catalog.discoverNamespaces(runtime);
    this.#places = others.map(({ rule, read }) => toResourcePath(rule, read, catalog, plurals));
    this.#watches = this.#watchesFor(this.#places.filter((place) => !isAboutServing(place)));
    this.#badReads = [
      ...badPaths({ catalog, places: this.#places, caseNamespace, brokenApis: runtime.brokenApis() }),
      ...this.#blindLoops(),
      ...badApplied(applied, last),
      ...badParams(this.#reads, params, caseNamespace === undefined),
      ...paramsAsNumbers(this.#reads, params),
    ];
  }

  #pluralsAt({ plural, rule }: ResourcePath): string[] {
    const catalog = this.catalog;
    if (isText(plural)) return [plural];
    const canWatch = (one: string) => catalog.kindsOf(one).some(({ verbs }) => verbs.includes("watch"));
    if (plural === computed) return [...catalog.plurals].filter(canWatch);
    // A loop may go on to pick a resource by its name.
    const named = [...catalog.plurals].filter((one) => rule.strings.has(one) && canWatch(one));
    return [...new Set([...catalog.watched, ...named])];
  }

  /** Only what these places can see, so that no other change wakes the check, and no other right is needed. */
  #watchesFor(places: ResourcePath[]): Watch[] {
    const wanted = new Map<string, Set<string>>();
    for (const place of places) {
      const { namespace = "default" } = place;
      for (const plural of this.#pluralsAt(place)) {
        wanted.set(plural, (wanted.get(plural) ?? new Set()).add(isText(namespace) ? namespace : everyNamespace));
      }
    }
    return [...wanted].flatMap(([plural, namespaces]) =>
      this.catalog.kindsOf(plural).flatMap(({ apiVersion, kind, namespaced }: Resource) => {
        const where = namespaced && !namespaces.has(everyNamespace) ? [...namespaces] : [everyNamespace];
        return where.map((namespace) => ({ plural, query: { apiVersion, kind, namespace }, objects: [] }));
      }),
    );
  }

  /** A loop over resources sees only the watched ones, so it is refused if none is watched or --watch has a typo. */
  #blindLoops(): BadRead[] {
    const catalog = this.catalog;
    const loop = this.#places.find((place) => place.plural === each && !isAboutServing(place));
    if (!loop) return [];
    const found = (message: string) => [{ rule: loop.rule, key: "resources", message, isFinal: true }];
    const misspelt = catalog.listed.find((one) => !catalog.plurals.has(one) && catalog.meantBy(one));
    if (misspelt) return found(`--watch ${misspelt} is not a resource; did you mean "${catalog.meantBy(misspelt)}"?`);
    if (this.#pluralsAt(loop).some((plural) => catalog.plurals.has(plural))) return [];
    const advice = this.given.caseNamespace ? "name one, such as pods" : "name one, such as pods, or pass --watch";
    return found(`this rule names no resource that the cluster has, so it sees no objects; ${advice}`);
  }

  #entries(): StoreEntry[] {
    const { params, last } = this.given;
    const under = (...path: string[]) => ["resources", ...path];
    const entries: StoreEntry[] = [[["test", "params"], params], [under()]];
    for (const plural of this.catalog.plurals)
      if (this.catalog.versionsOf(plural).length > 0) entries.push([under(plural)]);
    // Empty parents make `count` give 0, and not undefined. They are left out where a rule tests for their existence.
    const isTested = (...path: string[]) =>
      this.#places.some(
        ({ read: { use, keys } }) => use === "tested" && keys.slice(2).map(String).join("/") === path.join("/"),
      );
    for (const { namespace, plural } of this.#places) {
      if (!isText(namespace) || isTested(namespace)) continue;
      entries.push([isText(plural) && !isTested(namespace, plural) ? under(namespace, plural) : under(namespace)]);
    }
    for (const { plural, objects } of this.#watches) {
      const namesDefault = this.#namesDefault(plural);
      for (const object of objects) {
        const namespace = getString(object, "metadata", "namespace");
        const isFlat = !namespace || namespace === "default";
        if (isFlat) entries.push([under(plural, nameOf(object)), object]);
        if (namespace && (!isFlat || namesDefault)) entries.push([under(namespace, plural, nameOf(object)), object]);
      }
    }
    return last ? [...entries, [under("applied", "last"), last]] : entries;
  }

  /** Whether objects in `default` also appear under that namespace. A check that adds them would count them twice. */
  #namesDefault(plural: string): boolean {
    const own = this.#places.filter(
      (place) => !isAboutServing(place) && (place.plural === plural || !isText(place.plural)),
    );
    const isLoop = (place: ResourcePath) => place.namespace === each && place.plural === plural;
    const isNamed = ({ namespace }: ResourcePath) => namespace === "default" || namespace === computed;
    return own.some(isNamed) || (own.some(isLoop) && !own.some(({ namespace }) => namespace === undefined));
  }

  /** The versions key sits among the objects, so only a rule that reads it gets it. */
  #versionsFor(rule: TestRule): StoreEntry[] {
    const asked = this.#places.filter((place) => place.rule === rule && place.rest[0] === versionsKey);
    return [...new Set(asked.flatMap(({ plural }) => (isText(plural) ? [plural] : [...this.catalog.plurals])))]
      .map((plural): [string[], JsonMap[]] => [["resources", plural, versionsKey], this.catalog.versionsOf(plural)])
      .filter(([, versions]) => versions.length > 0);
  }

  #fieldReads(): FieldRead[] {
    const { last } = this.given;
    const watched = this.#places.flatMap(({ rule, read, plural, rest: [name, ...fields] }) => {
      const watches = name === versionsKey ? [] : this.#watches.filter((watch) => watch.plural === plural);
      const examples = watches.flatMap(({ objects }) => objects);
      return { rule, read, fields, examples, kinds: watches.map(({ query }) => query) };
    });
    const applied = this.#reads.flatMap(({ rule, read }) => {
      const start = ["input.latest", "data.resources.applied.last"]
        .map((path) => path.split("."))
        .find((path) => path.every((key, i) => read.keys[i] === key));
      if (!start || !last) return [];
      // If it was refused it is what the document wrote, which may have any field.
      return { rule, read, fields: read.keys.slice(start.length), examples: [last], kinds: [queryFor(last)] };
    });
    return [...watched, ...applied];
  }
}
