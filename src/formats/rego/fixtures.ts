// Objects that documents apply by name, optionally under another name.

import { isDeepStrictEqual } from "node:util";
import type { JsonPath } from "../../data/json.ts";
import { getKey, getMap, getString, type JsonMap } from "../../data/json.ts";
import { formatQuery, type Query, queryFor } from "../../data/objects.ts";
import type { Source } from "../../util/errors.ts";
import { formatSource, UserError, type Warn } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { filesAt } from "./files.ts";
import { type Fragment, holdsTestRule, readFragments, readObject, sourceOf, type WrittenObject } from "./fragments.ts";
import { specialKeys } from "./keys.ts";

const keyOf = ({ apiVersion, kind, namespace, name }: Query) => JSON.stringify([apiVersion, kind, namespace, name]);

interface Fixture {
  query: Query;
  fragment: Fragment;
  /** As the user gave it. */
  path: string;
  /** It matters only to a document that uses the fixture. */
  mistake?: UserError;
}

export class Fixtures {
  readonly #all = new Map<string, Fixture>();

  /** A later path overrides an earlier one. A duplicate within one path is an error. */
  constructor(paths: readonly string[], warn: Warn) {
    for (const path of paths) {
      for (const fragment of filesAt([path], "fixtures").flatMap(readFragments)) this.#add(fragment, path, warn);
    }
  }

  #add(fragment: Fragment, path: string, warn: Warn): void {
    if (fragment.isRego && holdsTestRule(fragment.text)) {
      throw new UserError("Rego among the fixtures is never run; move it to a document", sourceOf(fragment));
    }
    if (fragment.isRego) warn("this is not a Kubernetes object, so it is not a fixture", sourceOf(fragment));
    const written = !fragment.isRego && readObject(fragment);
    if (!written) return;
    const { value, at } = written;
    const query = queryFor(value);
    const earlier = this.#all.get(keyOf(query));
    let mistake = earlier?.path === path ? earlier.mistake : undefined;
    if (earlier?.path === path && !isDeepStrictEqual(read(earlier.fragment), value)) {
      mistake = new UserError(
        `this fixture is also at ${formatSource(sourceOf(earlier.fragment))}; delete or rename one`,
        at(),
      );
    }
    const special = specialKeys.find((key) => key in value);
    if (special) mistake = new UserError(`${special} does nothing in a fixture; move it to the document`, at(special));
    this.#all.set(keyOf(query), { query, fragment, path, mistake });
  }

  /** A copy of the fixture that the stub names. `as` is `name` or `namespace/name`. */
  use(stub: WrittenObject, as: string | undefined): JsonMap {
    const query = queryFor(stub.value);
    const found = this.#all.get(keyOf(query));
    if (!found) throw new UserError(`there is no fixture ${formatQuery(query)}${this.#hintFor(query)}`, stub.at());
    if (found.mistake) throw found.mistake;
    if (!as) return read(found.fragment);
    const [, namespace, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(as) ?? [];
    if (!name) throw new UserError('"as" must be a name, or namespace/name', stub.at("$apply", "fixture", "as"));
    return renamed(found.fragment, name, namespace);
  }

  /** Finds the parts of the fixture that the stub names. */
  locate(stub: WrittenObject): (path: JsonPath) => Source {
    const found = this.#all.get(keyOf(queryFor(stub.value)));
    return (path) => ((found && readObject(found.fragment)) || stub).at(...path);
  }

  #hintFor({ kind, name = "" }: Query): string {
    if (this.#all.size === 0) return "; pass the files that hold the fixtures with --fixtures";
    const ofKind = [...this.#all.values()].filter(({ query }) => query.kind === kind);
    const namesake = ofKind.find(({ query }) => query.name === name);
    if (namesake)
      return `; the one at ${formatSource(sourceOf(namesake.fragment))} has another apiVersion or namespace`;
    const names = ofKind.flatMap(({ query }) => query.name ?? []);
    return didYouMean(name, names);
  }
}

function read(fragment: Fragment, replace?: (anchor: string) => string | undefined): JsonMap {
  return readObject(fragment, replace && ((offset) => replace(`\0${offset}`)))?.value ?? {};
}

/** Where the name or the namespace is an anchor, its aliases change with it. */
function renamed(fragment: Fragment, name: string, namespace: string | undefined): JsonMap {
  // With a mark in place of each anchored value, the two fields show which anchors they hold.
  const marked = read(fragment, (anchor) => anchor);
  const [nameAnchor, namespaceAnchor] = ["name", "namespace"].map((key) => getString(marked, "metadata", key));
  const home = namespace ?? (nameAnchor?.startsWith("\0") && nameAnchor === namespaceAnchor ? name : "default");
  const object = read(fragment, (anchor) =>
    anchor === nameAnchor ? name : anchor === namespaceAnchor ? home : undefined,
  );
  const metadata = getKey(object, "metadata");
  return { ...object, metadata: { ...getMap(metadata), name, namespace: home } };
}
