// The leader locks that a controller's process holds. Its successor would have to wait for them to run out.
import { getKey, getList, getString, type JsonMap } from "../../data/json.ts";
import { formatQuery, isBuiltIn, type Query, queryFor, uidOf, versionOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { isPreconditionFailure, parseOrNull } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { BoundedMap } from "../../util/collections.ts";
import { leaderAnnotation } from "../traffic.ts";

interface Lock {
  query: Query;
  holder: string;
  renewedAt: string;
  /** Otherwise it may be a Lease that the controller keeps for something else. */
  isLeadership: boolean;
}

const timeoutMs = 10_000;

/** Older clients keep the same record in an annotation of a ConfigMap or Endpoints. */
function termOf(object: JsonMap): { holder?: string; renewedAt: string } {
  // What a custom resource owns is part of the controller's work.
  const isChild = getList(object, "metadata", "ownerReferences").some(
    (one) => !isBuiltIn(`${getKey(one, "apiVersion")}`),
  );
  if (isChild || !/^(Lease|ConfigMap|Endpoints)$/.test(`${object.kind}`)) return { renewedAt: "" };
  const annotation = getString(object, "metadata", "annotations", leaderAnnotation);
  const record = object.kind === "Lease" ? object.spec : parseOrNull(annotation ?? "null");
  return { holder: getString(record, "holderIdentity"), renewedAt: getString(record, "renewTime") ?? "" };
}

export class LeaderLocks {
  readonly #held = new BoundedMap<string, Lock>(100);
  /** Those that a controller of this run created. */
  readonly #created = new BoundedMap<string, true>(100);
  #hasWorked = false;

  constructor(private readonly client: Client) {}

  get isLeader(): boolean {
    return [...this.#held.values()].some(({ isLeadership }) => isLeadership);
  }

  /** A leader takes its lock before it works, and goes on renewing it. Either shows what the lock is for. */
  onStored(object: JsonMap, isNew: boolean): void {
    const { holder, renewedAt } = termOf(object);
    const query = queryFor(object);
    const key = formatQuery(query);
    if (!holder) {
      if (!this.#held.delete(key) && object.kind !== "Event") this.#hasWorked = true;
      return;
    }
    const earlier = this.#held.get(key);
    const isRenewal = earlier?.holder === holder && (earlier.isLeadership || earlier.renewedAt !== renewedAt);
    this.#held.set(key, { query, holder, renewedAt, isLeadership: isRenewal || !this.#hasWorked });
    if (isNew) this.#created.set(key, true);
  }

  /**
   * For a process that has ended. Says whether it deleted any. Unless a test had the process killed, a lock that the run
   * did not create stays.
   */
  async release(wasKilled: boolean, signal: AbortSignal): Promise<boolean> {
    const locks = [...this.#held].filter(([key, lock]) => lock.isLeadership && (wasKilled || this.#created.has(key)));
    this.#held.clear();
    this.#hasWorked = false;
    const deletions = locks.map(([, lock]) => retry(timeoutMs, signal, (bounded) => this.#delete(lock, bounded)));
    return (await Promise.all(deletions)).includes(true);
  }

  async #delete({ query, holder }: Lock, signal: AbortSignal): Promise<boolean> {
    for (;;) {
      const current = await this.client.get(query, signal);
      if (!current || termOf(current).holder !== holder) return false;
      const preconditions = { uid: uidOf(current) ?? "", resourceVersion: versionOf(current) ?? "" };
      try {
        await this.client.delete(query, { preconditions }, signal);
        return true;
      } catch (error) {
        // Its last renewal may have landed only now.
        if (!isPreconditionFailure(error)) throw error;
      }
    }
  }
}
