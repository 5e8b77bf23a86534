// Keeps opa's store equal to what we know, by sending only what changed.

import { getString, type Json } from "../../data/json.ts";
import { uidOf, versionOf } from "../../data/objects.ts";
import { UserError } from "../../util/errors.ts";
import type { Opa } from "./opa.ts";

/** Without a value, an object that is there even if no other entry lies in it. */
export type StoreEntry = [path: string[], value?: Json];

type Tree = Map<string, Tree | Json>;

// opa undoes the escapes of a URL as well as those of a JSON pointer.
const escaped = (key: string) => encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"));

function isSame(a: Json, b: Json): boolean {
  return a === b || (!!versionOf(a) && versionOf(a) === versionOf(b) && uidOf(a) === uidOf(b) && sameApi(a, b));
}

const sameApi = (a: Json, b: Json) => getString(a, "apiVersion") === getString(b, "apiVersion");

function toTree(entries: Iterable<StoreEntry>): Tree {
  const root: Tree = new Map();
  for (const [path, value] of entries) {
    let holder = root;
    for (const key of value === undefined ? path : path.slice(0, -1)) {
      const found = holder.get(key);
      const inner: Tree = found instanceof Map ? found : new Map();
      holder.set(key, inner);
      holder = inner;
    }
    if (value !== undefined) holder.set(path.at(-1) ?? "", value);
  }
  return root;
}

const toJson = (node: Tree | Json): Json =>
  node instanceof Map ? Object.fromEntries([...node].map(([key, inner]) => [key, toJson(inner)])) : node;

function* changesBetween(old: Tree, wanted: Tree, pointer = ""): Generator<Json> {
  for (const key of old.keys()) if (!wanted.has(key)) yield { op: "remove", path: `${pointer}/${escaped(key)}` };
  for (const [key, node] of wanted) {
    const before = old.get(key);
    if (before !== undefined && !(before instanceof Map || node instanceof Map) && isSame(before, node)) continue;
    const path = `${pointer}/${escaped(key)}`;
    // A subtree that was empty is sent in one write, because opa's time is quadratic in a transaction's writes.
    if (before instanceof Map && node instanceof Map && (before.size > 0 || node.size === 0)) {
      yield* changesBetween(before, node, path);
    } else yield { op: "add", path, value: toJson(node) };
  }
}

export class Store {
  #sent: Tree = new Map();

  constructor(private readonly opa: Opa) {}

  /** Makes these the store's only entries, in one transaction. Of two at one path, the later counts. */
  async hold(entries: Iterable<StoreEntry>, signal?: AbortSignal): Promise<void> {
    const wanted = toTree(entries);
    const changes = [...changesBetween(this.#sent, wanted)];
    if (changes.length === 0) return;
    // If this fails we cannot tell what arrived, so the next call starts afresh.
    this.#sent = new Map();
    const { status, value } = await this.opa.send("PATCH", "/v1/data", changes, signal);
    if (status !== 204) throw new UserError(`opa refused the data: ${getString(value, "message") ?? status}`);
    this.#sent = wanted;
  }
}
