// The objects that a controller was last shown, which are what its writes are compared with.
import { isMap, type JsonMap } from "../data/json.ts";
import { versionOf } from "../data/objects.ts";

export class ObjectCache {
  readonly #entries = new Map<string, { object: JsonMap; bytes: number }>();
  #bytes = 0;

  /** `maxBytes` counts the objects' JSON. The oldest are dropped first. */
  constructor(private readonly maxBytes = 8 * 2 ** 20) {}

  get(key: string): JsonMap | undefined {
    return this.#entries.get(key)?.object;
  }

  set(key: string, object: JsonMap, bytes: number): void {
    // A watch may lag behind the answer to a write.
    if (Number(versionOf(object)) < Number(versionOf(this.get(key) ?? {}))) return;
    this.delete(key);
    if (isMap(object.metadata)) object.metadata.managedFields = null;
    this.#entries.set(key, { object, bytes });
    this.#bytes += bytes;
    for (const oldest of this.#entries.keys()) {
      if (this.#bytes <= this.maxBytes) break;
      this.delete(oldest);
    }
  }

  delete(key: string): void {
    this.#bytes -= this.#entries.get(key)?.bytes ?? 0;
    this.#entries.delete(key);
  }
}
