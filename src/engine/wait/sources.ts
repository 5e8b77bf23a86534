// The requests behind a wait's queries. Many queries about one kind in one namespace share a list and a watch.

import type { JsonMap } from "../../data/json.ts";
import { nameOf, type Query, versionOf } from "../../data/objects.ts";
import { type Listing, selects } from "../../kube/client.ts";
import { applyEvent, type WatchEvent } from "../../kube/watch.ts";

/** What a query gave: objects, or the reason that there is no answer. */
export type Reading = Listing | { error: unknown };

const minShared = 16;

export class Sources {
  readonly #sourceOf = new Map<Query, Query>();
  readonly #members = new Map<Query, { byName: Map<string, Query>; nameless: Query[] }>();

  constructor(queries: Iterable<Query>) {
    const groups = new Map<string, Query[]>();
    for (const query of queries) {
      const key = `${query.apiVersion} ${query.kind} ${query.namespace}`;
      if (!groups.get(key)?.push(query)) groups.set(key, [query]);
    }
    for (const group of groups.values()) {
      const [first] = group;
      if (!first || group.length < minShared) continue;
      const source = { apiVersion: first.apiVersion, kind: first.kind, namespace: first.namespace };
      const byName = new Map(
        group.flatMap((query) => (query.name === undefined ? [] : [[query.name, query] as const])),
      );
      this.#members.set(source, { byName, nameless: group.filter(({ name }) => name === undefined) });
      for (const query of group) this.#sourceOf.set(query, source);
    }
  }

  of(queries: Iterable<Query>): Query[] {
    return [...new Set([...queries].map((query) => this.#sourceOf.get(query) ?? query))];
  }

  /** For a user who may get objects, and not list them. Gives the queries that are now their own sources. */
  split(source: Query): Query[] {
    const { byName = new Map<string, Query>(), nameless = [] } = this.#members.get(source) ?? {};
    const queries = [...byName.values(), ...nameless];
    this.#members.delete(source);
    for (const query of queries) this.#sourceOf.delete(query);
    return queries;
  }

  /** Puts a source's reading in the snapshot, with the answer to each of its queries. Gives those that it touched. */
  store(snapshot: Map<Query, Reading>, source: Query, reading: Reading): Query[] {
    snapshot.set(source, reading);
    const members = this.#members.get(source);
    if (!members) return [source];
    const { byName, nameless } = members;
    const answer = (query: Query, objects: () => JsonMap[]) => {
      snapshot.set(query, "objects" in reading ? { objects: objects() } : reading);
      return query;
    };
    const all = "objects" in reading ? reading.objects : [];
    const touched = nameless.map((query) => answer(query, () => all.filter((object) => selects(query, object))));
    const present = new Map(all.map((object) => [nameOf(object), [object]]));
    return [...touched, ...[...byName].map(([name, query]) => answer(query, () => present.get(name) ?? []))];
  }

  /** Like `store`, for one event. Queries for other names cost nothing. */
  apply(snapshot: Map<Query, Reading>, source: Query, { type, object }: WatchEvent): Query[] {
    const members = this.#members.get(source);
    const version = versionOf(object);
    // Of a shared source only the version is read again, to start another watch from.
    if (members) snapshot.set(source, { objects: [], version });
    const touched = members ? members.nameless.concat(members.byName.get(nameOf(object)) ?? []) : [source];
    for (const query of touched) {
      const before = snapshot.get(query);
      const event = { type: selects(query, object) ? type : "DELETED", object };
      if (before && "objects" in before) snapshot.set(query, { objects: applyEvent(before.objects, event), version });
    }
    return touched;
  }
}
