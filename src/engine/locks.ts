// When a case may run: while it has a slot, and while no other case writes the same cluster-scoped object.
import { groupOf, type Query, queryFor } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { UnservedKindError } from "../kube/errors.ts";
import type { Case, Lock } from "../plan/plan.ts";
import { Semaphore } from "../util/semaphore.ts";

export interface Slot {
  /** Gives the slot to another case for as long as it has to wait. */
  lock(locks: Lock[], runsAlone?: boolean): Promise<void>;
  isAlone(): boolean;
  /** May be called more than once. */
  end(): void;
}

const collide = (a: Lock, b: Lock) => a.kind === b.kind && (a.name ?? b.name) === (b.name ?? a.name);

interface Claim {
  locks: Lock[];
  runsAlone?: boolean;
}

const conflict = (a: Claim, b: Claim) =>
  a.runsAlone || b.runsAlone || a.locks.some((lock) => b.locks.some((other) => collide(lock, other)));

export class Slots {
  readonly #slots: Semaphore;
  readonly #held = new Set<Claim>();
  readonly #waiting = new Map<Claim, () => void>();

  constructor(parallel: number) {
    this.#slots = new Semaphore(parallel);
  }

  async begin(isUrgent: boolean): Promise<Slot> {
    let freeSlot = await this.#slots.take(isUrgent);
    const claim: Claim = { locks: [] };
    return {
      lock: async (locks, runsAlone) => {
        Object.assign(claim, { locks, runsAlone });
        // Nothing overtakes a case that waits to run alone, or its turn might never come.
        if (![...this.#waiting.keys()].some((one) => one.runsAlone) && this.#tryToHold(claim)) return;
        freeSlot();
        await new Promise<void>((resolve) => this.#waiting.set(claim, resolve));
        freeSlot = await this.#slots.take(true);
      },
      isAlone: () => this.#held.size === 1 && this.#held.has(claim),
      end: () => {
        this.#held.delete(claim);
        for (const [waiting, resume] of this.#waiting) {
          if (this.#tryToHold(waiting) && this.#waiting.delete(waiting)) resume();
          else if (waiting.runsAlone) break;
        }
        freeSlot();
      },
    };
  }

  /** All or none, so that two cases can never wait for each other. */
  #tryToHold(claim: Claim): boolean {
    if ([...this.#held].some((held) => conflict(claim, held))) return false;
    this.#held.add(claim);
    return true;
  }
}

/** The cluster-scoped objects that a case applies or deletes. A kind not yet served has a CRD, which is one. */
export async function locksOf(plan: Case, client: Client, signal: AbortSignal): Promise<Lock[]> {
  const written = plan.steps
    .flatMap((step) => step.try)
    .flatMap((operation): Query[] => {
      if (operation.type === "apply") return [queryFor(operation.object)];
      return operation.type === "delete" ? operation.targets.map(({ query }) => query) : [];
    })
    .concat((plan.manifests ?? []).map(queryFor));
  // If the server cannot say, a lock too many costs only time.
  const unknown = (error: unknown) => ({ namespaced: error instanceof UnservedKindError });
  const resources = await Promise.all(written.map((query) => client.discovery.find(query, signal).catch(unknown)));
  const clusterScoped = written
    .filter((_query, i) => resources[i]?.namespaced === false)
    .map(({ apiVersion, kind, name }) => ({ kind: `${groupOf(apiVersion)}/${kind.toLowerCase()}`, name }));
  return [...clusterScoped, ...(plan.locks ?? [])];
}
