// Tells a controller that keeps setting itself off from one that has much to answer.
import { isBuiltIn } from "../data/objects.ts";
import { type Delivery, objectKey, type SeenRequest } from "../proxy/traffic.ts";
import { BoundedMap, mostFrequentFirst } from "../util/collections.ts";
import { pauseMs, type RequestTimes, timeIn } from "./request-times.ts";

export interface HotLoop {
  /** The latest write. */
  write: SeenRequest;
  from: number;
  writes: number;
  /** The fields that it changes, most often first. */
  fields: string[];
}

interface Write {
  at: number;
  /** `at`, less all the time that the controller has waited for the API server between this object's writes. */
  ownTime: number;
  fields: string[];
  /** It changed only the status, and no time in it. */
  isProgress: boolean;
}

export const windowMs = 10_000;
const maxGapMs = 1000;
// A loop that stalls for less is still the same loop.
const maxStallMs = 3000;
// By default 12 writes in the window, which is more than a heartbeat of one a second.
const busyShare = 0.4;
const time = /\d\d:\d\d:\d\d|\b1\d{9}/;
const maxKept = 2000;
// One reconcile may write an object's status more than once.
const writesPerChange = 2;

export class HotLoopDetector {
  readonly loops = new BoundedMap<string, HotLoop>(200);
  readonly #writes = new BoundedMap<string, Write[]>(1000);
  readonly #ownVersions = new BoundedMap<string, true>(4 * maxKept);
  /** In each namespace, the two objects that were changed last. */
  readonly #changed = new BoundedMap<string, { key: string; at: number }[]>(1000);
  #deliveries: Delivery[] = [];

  /** `maxWrites` to one object in ten seconds are tolerated, beyond those that others' changes explain. */
  constructor(
    private readonly maxWrites: number,
    private readonly requestTimes: RequestTimes,
  ) {}

  onDelivery(delivery: Delivery): void {
    if (this.#deliveries.push(delivery) > 2 * maxKept) this.#deliveries = this.#deliveries.slice(-maxKept);
  }

  onWrite(write: SeenRequest): void {
    const key = objectKey(write);
    this.#ownVersions.set(write.verb === "delete" ? `${key} deleted` : `${key} ${write.version}`, true);
    const at = write.from;
    const waitedMs = this.#noteChange(write);
    const loop = this.loops.get(key);
    if (loop && at - waitedMs - loop.write.from < maxStallMs) {
      Object.assign(loop, { write, writes: loop.writes + 1 });
      return;
    }
    const fields = write.verb === "create" ? [] : (write.changes ?? []);
    const isProgress =
      fields.length > 0 && fields.every(({ path, after }) => path.startsWith("status") && !time.test(after));
    const last = this.#writes.get(key)?.at(-1);
    const ownTime = at - waitedMs - (last ? last.at - last.ownTime : 0);
    const next = { at, ownTime, fields: fields.map(({ path }) => path), isProgress };
    const all = [...this.#recent(key, at - waitedMs), next];
    this.#writes.set(key, all);
    if (!this.#isLoop(key, write)) return;
    const [from, writes] = [loop?.from ?? all[0]?.at ?? at, (loop?.writes ?? 0) + all.length];
    this.loops.set(key, { write, from, writes, fields: mostFrequentFirst(all.flatMap((one) => one.fields)) });
    this.#writes.delete(key);
  }

  /**
   * Whether a field is being rewritten as in a loop, though not yet for long enough to say. One that has been watched
   * for more than a window `since` then is no loop.
   */
  isInDoubt(at: number, since: number): boolean {
    const isRewritten = (writes: Write[]) => {
      const [first, , last] = writes.slice(-3);
      if (!first || !last || last.ownTime - first.ownTime >= 2 * maxGapMs) return false;
      const waitedMs = ({ at, ownTime }: Write) => at - ownTime;
      const watchedMs = at - since - waitedMs(last) + waitedMs(writes.find((one) => one.at >= since) ?? last);
      // The request that is under way may be as slow as the last ones were.
      const graceMs = maxGapMs + waitedMs(last) - waitedMs(first);
      return (
        at - last.at < graceMs &&
        watchedMs < 1.2 * windowMs &&
        first.fields.some((field) => writes.slice(-2).every((one) => one.fields.includes(field)))
      );
    };
    return this.loops.size === 0 && [...this.#writes.values()].some(isRewritten);
  }

  /**
   * Gives the time spent on requests since the object's last change, if the controller never paused in between. Timers
   * for many objects leave no pause either, so it gives 0 if two other objects changed, or one of the same kind.
   */
  #noteChange(write: SeenRequest): number {
    const { namespace = "", from: at } = write;
    const changed = this.#changed.get(namespace) ?? [];
    const key = objectKey(write);
    const previous = changed.find((one) => one.key === key);
    const other = changed.findLast((one) => one !== previous);
    this.#changed.set(namespace, [...(other ? [other] : []), { key, at }]);
    if (!previous || (other === changed.at(-1) && other?.key.startsWith(objectKey({ ...write, name: "" })))) return 0;
    const spans = this.requestTimes.between(previous.at, at).filter((one) => one.namespace === write.namespace);
    const { waitedMs, longestPauseMs } = timeIn(spans, previous.at, at);
    return longestPauseMs < pauseMs ? waitedMs : 0;
  }

  #recent(key: string, at: number): Write[] {
    const writes = this.#writes.get(key) ?? [];
    const last = writes.at(-1);
    return last ? writes.filter(({ ownTime }) => at - last.at + last.ownTime - ownTime <= windowMs) : [];
  }

  #isLoop(key: string, { from: at, group, resource }: SeenRequest): boolean {
    const recent = this.#recent(key, at);
    if (recent.length <= this.maxWrites * busyShare) return false;
    const excused = writesPerChange * this.#changesByOthers(recent[0]?.at ?? at);
    if (recent.length > this.maxWrites + excused) return true;
    // One worker shares its pace among all the objects that loop. Many jobs that report progress look the same.
    const kind = objectKey({ group, resource }).slice(0, -1);
    const busy = [...this.#writes.keys()]
      .filter((other) => other.startsWith(kind))
      .map((other) => this.#recent(other, at).filter(({ isProgress }) => !isProgress).length)
      .filter((count) => count > this.maxWrites * busyShare);
    return busy.reduce((sum, count) => sum + count, 0) > this.maxWrites * 3 + excused;
  }

  #changesByOthers(since: number): number {
    return this.#deliveries.filter((delivery) => {
      const key = objectKey(delivery);
      const isOwn = this.#ownVersions.has(`${key} ${delivery.type === "deleted" ? "deleted" : delivery.version}`);
      if (delivery.at < since || isOwn) return false;
      // Kubernetes answers each write of a looping controller with a status of its own.
      const isLooping = this.loops.has(key) || (this.#writes.get(key)?.length ?? 0) > this.maxWrites * busyShare;
      return !isLooping || (!isBuiltIn(`${delivery.group}/`) && !!delivery.changes?.length);
    }).length;
  }
}
