// Keeps `data.resources` in opa's store equal to what we know, by sending only what changed.
import { UserError } from "../../data/errors.ts";
import { getString, type Json, type JsonMap, setKey } from "../../data/json.ts";
import { uidOf, versionOf } from "../../data/objects.ts";
import type { Opa } from "./opa.ts";

export type Entry = [path: string[], value: Json];

// opa undoes the escapes of a URL as well as those of a JSON pointer.
const pointerTo = (path: readonly string[]) =>
  path.map((key) => `/${encodeURIComponent(key.replaceAll("~", "~0").replaceAll("/", "~1"))}`).join("");

function isSame(a: Json, b: Json): boolean {
  return a === b || (!!versionOf(a) && versionOf(a) === versionOf(b) && uidOf(a) === uidOf(b) && sameApi(a, b));
}

const sameApi = (a: Json, b: Json) => getString(a, "apiVersion") === getString(b, "apiVersion");

export class Store {
  readonly #opa: Opa;
  #sent = new Map<string, Json>();
  /** The objects that hold entries. As in integration-tester, they stay when they become empty. */
  #holders = new Set<string>();

  constructor(opa: Opa) {
    this.#opa = opa;
  }

  /** Makes these the store's only entries, in one transaction. Of two at one path, the later counts. */
  async hold(entries: Iterable<Entry>, signal?: AbortSignal): Promise<void> {
    const [sent, holders] = [this.#sent, this.#holders];
    const wanted = new Map<string, Entry>();
    for (const entry of entries) wanted.set(pointerTo(entry[0]), entry);
    const changes: Json[] = [...sent.keys()]
      .filter((path) => !wanted.has(path))
      .map((path) => ({ op: "remove", path }));
    // A new holder travels whole, since opa's time grows with the square of a transaction's writes.
    const unsent = new Map<string, JsonMap>();
    const add = (path: string[], value: Json) => {
      const outer = path.slice(0, -1);
      const pointer = pointerTo(outer);
      if (outer.length > 0 && !holders.has(pointer)) {
        const holder = {};
        holders.add(pointer);
        unsent.set(pointer, holder);
        add(outer, holder);
      }
      const holder = unsent.get(pointer);
      if (holder) setKey(holder, path.at(-1) ?? "", value);
      else changes.push({ op: "add", path: pointerTo(path), value });
    };
    for (const [pointer, [path, value]] of wanted) {
      const old = sent.get(pointer);
      if (old === undefined || !isSame(old, value)) add(path, value);
    }
    if (changes.length === 0) return;
    // If this fails we cannot tell what arrived, so the next call starts afresh.
    this.#sent = new Map();
    this.#holders = new Set();
    const { status, value } = await this.#opa.send("PATCH", "/v1/data", changes, signal);
    if (status !== 204) throw new UserError(`opa refused the data: ${getString(value, "message") ?? status}`);
    this.#sent = new Map([...wanted].map(([pointer, [, value]]) => [pointer, value]));
    this.#holders = holders;
  }
}
