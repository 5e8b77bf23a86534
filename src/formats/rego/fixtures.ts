// Objects that documents apply by name, if they like under another.
import { formatSource, UserError, type Warn } from "../../data/errors.ts";
import { getKey, getString, isMap, type JsonMap } from "../../data/json.ts";
import { formatQuery, type Query, queryFor } from "../../data/objects.ts";
import { didYouMean } from "../../data/spelling.ts";
import { filesAt } from "./files.ts";
import { type Fragment, readFragments, readObject, sourceOf, type WrittenObject } from "./fragments.ts";

const keyOf = ({ apiVersion, kind, namespace, name }: Query) => JSON.stringify([apiVersion, kind, namespace, name]);

// What there was to say was said when the file was loaded.
const unheard: Warn = () => {};

export class Fixtures {
  readonly #all = new Map<string, { query: Query; fragment: Fragment }>();

  constructor(paths: readonly string[], warn: Warn) {
    for (const fragment of filesAt(paths, "fixtures").flatMap(readFragments)) {
      if (fragment.isRego) {
        warn("this is not a Kubernetes object, so it is no fixture", sourceOf(fragment));
        continue;
      }
      const written = readObject(fragment, warn);
      if (!written) continue;
      const query = queryFor(written.value);
      const earlier = this.#all.get(keyOf(query))?.fragment;
      if (earlier) warn(`this fixture replaces the one at ${formatSource(sourceOf(earlier))}`, written.at());
      this.#all.set(keyOf(query), { query, fragment });
    }
  }

  /** A copy of the fixture that the stub names. `as` is `name` or `namespace/name`. */
  use(stub: WrittenObject, as: string | undefined): JsonMap {
    const query = queryFor(stub.value);
    const found = this.#all.get(keyOf(query));
    if (!found) throw new UserError(`there is no fixture ${formatQuery(query)}${this.#hintFor(query)}`, stub.at());
    if (!as) return read(found.fragment);
    const [, namespace, name] = /^(?:([^/]+)\/)?([^/]+)$/.exec(as) ?? [];
    if (!name) throw new UserError('"as" must be a name, or namespace/name', stub.at("$apply", "fixture", "as"));
    return renamed(found.fragment, name, namespace);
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
  return readObject(fragment, unheard, replace && ((offset) => replace(`\0${offset}`)))?.value ?? {};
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
  return { ...object, metadata: { ...(isMap(metadata) ? metadata : {}), name, namespace: home } };
}
