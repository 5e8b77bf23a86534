// Tells a controller that keeps setting itself off from one that has much to answer.
import { isBuiltIn } from "../data/objects.ts";
import { type Delivery, objectKey, type SeenRequest } from "../proxy/traffic.ts";
import { BoundedMap, mostFrequentFirst } from "../util/collections.ts";

export interface HotLoop {
  /** The latest write. */
  write: SeenRequest;
  from: number;
  writes: number;
  /** The fields that it changes, most often first. */
  fields: string[];
}

const windowMs = 10_000;
const maxKept = 2000;
// One reconcile may write an object's status more than once.
const writesPerChange = 2;

export class HotLoopDetector {
  readonly loops = new BoundedMap<string, HotLoop>(200);
  readonly #writes = new BoundedMap<string, SeenRequest[]>(1000);
  readonly #ownVersions = new BoundedMap<string, true>(4 * maxKept);
  #deliveries: Delivery[] = [];

  /** `maxWrites` to one object in ten seconds are tolerated, beyond those that others' changes explain. */
  constructor(private readonly maxWrites: number) {}

  onDelivery(delivery: Delivery): void {
    if (this.#deliveries.push(delivery) > 2 * maxKept) this.#deliveries = this.#deliveries.slice(-maxKept);
  }

  onWrite(write: SeenRequest): void {
    const key = objectKey(write);
    this.#ownVersions.set(write.verb === "delete" ? `${key} deleted` : `${key} ${write.version}`, true);
    const recent = (this.#writes.get(key) ?? []).filter(({ from }) => write.from - from <= windowMs);
    const loop = this.loops.get(key);
    if (loop && write.from - loop.write.from < 1000) {
      Object.assign(loop, { write, writes: loop.writes + 1 });
      this.#writes.delete(key);
      return;
    }
    // Only the paths are needed, and the values may be long.
    recent.push({ ...write, ignored: undefined, changes: write.changes?.map(({ path }) => ({ ...blank, path })) });
    this.#writes.set(key, recent);
    const from = recent[0]?.from ?? write.from;
    if (recent.length <= this.maxWrites) return;
    if (recent.length <= this.maxWrites + writesPerChange * this.#changesByOthers(from)) return;
    const fields = mostFrequentFirst(
      recent.flatMap(({ verb, changes = [] }) => (verb === "create" ? [] : changes.map(({ path }) => path))),
    );
    this.loops.set(key, { write, from: loop?.from ?? from, writes: (loop?.writes ?? 0) + recent.length, fields });
  }

  #changesByOthers(since: number): number {
    return this.#deliveries.filter((delivery) => {
      const key = objectKey(delivery);
      const isOwn = this.#ownVersions.has(`${key} ${delivery.type === "deleted" ? "deleted" : delivery.version}`);
      if (delivery.at < since || isOwn) return false;
      // Kubernetes answers each write of a looping controller with a status of its own.
      const isLooping = this.loops.has(key) || (this.#writes.get(key)?.length ?? 0) > this.maxWrites;
      return !isLooping || (!isBuiltIn(`${delivery.group}/`) && !!delivery.changes?.length);
    }).length;
  }
}

const blank = { before: "", after: "" };
