// Which kinds a plural under `data.resources` stands for.

import { distance } from "fastest-levenshtein";
import type { JsonMap } from "../../data/json.ts";
import type { Resource } from "../../data/objects.ts";
import { groupOf, nameOf } from "../../data/objects.ts";
import type { Runtime } from "../../plan/runtime.ts";

const keyOf = ({ apiVersion, plural }: Resource) => `${groupOf(apiVersion)}/${plural}`;

/** One wrong, missing, extra or swapped letter, in a word so long that another real one is unlikely to be this near. */
export function isTypo(typed: string, meant: string): boolean {
  const edits = distance(typed, meant);
  const isSwap = edits === 2 && [...typed].sort().join("") === [...meant].sort().join("");
  return meant.length >= 7 && (edits === 1 || isSwap);
}

export class Catalog {
  /** The namespaces that the test names, and those that the cluster was seen to have. */
  readonly namespaces: Set<string>;
  /** The plurals that the user listed. */
  readonly listed: readonly string[];
  readonly #written = new Map<string, Resource>();
  readonly #everServed = new Set<string>();
  #served: Resource[] = [];

  constructor(namespaces: readonly string[], listed: readonly string[] = []) {
    this.namespaces = new Set(["default", ...namespaces]);
    this.listed = listed;
  }

  get plurals(): Set<string> {
    return new Set([...this.#served, ...this.#written.values()].map(({ plural }) => plural));
  }

  /** The plurals that are watched for a rule that names no resource. */
  get watched(): string[] {
    return [...this.listed, ...[...this.#written.values()].map(({ plural }) => plural)];
  }

  async discover(runtime: Runtime): Promise<void> {
    this.#served = await runtime.allServed();
    for (const { plural } of this.#served) this.#everServed.add(plural);
  }

  /** Namespaces only improve messages, so a refusal to list them is ignored. */
  async discoverNamespaces(runtime: Runtime): Promise<void> {
    const found = await runtime.read({ apiVersion: "v1", kind: "Namespace" }).catch(() => []);
    for (const namespace of found) this.namespaces.add(nameOf(namespace));
  }

  noteWritten(kind: Resource): void {
    this.#written.delete(keyOf(kind));
    this.#written.set(keyOf(kind), kind);
  }

  wasServed(plural: string): boolean {
    return this.#everServed.has(plural);
  }

  versionsOf(plural: string): JsonMap[] {
    return this.#served
      .filter((kind) => kind.plural === plural)
      .map(({ apiVersion, kind }) => ({
        Group: groupOf(apiVersion),
        Version: apiVersion.split("/").at(-1) ?? "",
        Kind: kind,
      }));
  }

  /**
   * Those that the test wrote, in the version that it wrote, or else each group's in its preferred version. Paths leave
   * out the group, and of two objects at one path the later kind's is seen.
   */
  kindsOf(plural: string): Resource[] {
    const served = this.#served.filter((kind) => kind.plural === plural);
    const written = [...this.#written.values()]
      .filter((kind) => kind.plural === plural)
      .map((kind) => {
        const versions = served.filter((other) => keyOf(other) === keyOf(kind));
        return versions.find(({ apiVersion }) => apiVersion === kind.apiVersion) ?? versions[0] ?? kind;
      });
    const preferred = served.filter((kind) => served.find((other) => keyOf(other) === keyOf(kind)) === kind);
    const others = written.length === 0 || this.listed.includes(plural) ? preferred.toReversed() : [];
    const kinds = [...others.filter((kind) => !this.#written.has(keyOf(kind))), ...written];
    // The metrics API has `pods` and `nodes` too, which can only be listed.
    const verb = kinds.some(({ verbs }) => verbs.includes("watch")) ? "watch" : "list";
    return kinds.filter(({ verbs }) => verbs.includes(verb));
  }

  /** The plural that this is certainly a misspelling of. Edit distance would confuse `routes` with `roles`. */
  meantBy(typed: string): string | undefined {
    if (this.wasServed(typed)) return undefined;
    const word = typed.toLowerCase().replace(/\..*|[_-]/g, "");
    const isMeant = ({ kind, plural }: Resource) =>
      [plural, kind.toLowerCase(), `${kind.toLowerCase()}s`].includes(word) ||
      [word, `${word}s`].some((one) => isTypo(one, plural));
    return this.#served.find(isMeant)?.plural;
  }
}
