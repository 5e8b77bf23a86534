// When a case may run: while it has a slot, and while no other case writes the same cluster-scoped object.
import { groupOf, type Query, queryFor } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { UnservedKindError } from "../kube/errors.ts";
import type { Case, Claim } from "../plan/plan.ts";
import { Slots } from "../util/semaphore.ts";

export interface Turn {
  /** Gives the slot to another case for as long as it has to wait. */
  claim(claims: Claim[]): Promise<void>;
  /** May be called more than once. */
  end(): void;
}

const collide = (a: Claim, b: Claim) => a.kind === b.kind && (a.name ?? b.name) === (b.name ?? a.name);

export class Turns {
  readonly #slots: Slots;
  readonly #held = new Set<Claim[]>();
  readonly #waiting = new Map<Claim[], () => void>();

  constructor(parallel: number) {
    this.#slots = new Slots(parallel);
  }

  async begin(isUrgent: boolean): Promise<Turn> {
    let freeSlot = await this.#slots.take(isUrgent);
    let claimed: Claim[] = [];
    return {
      claim: async (claims) => {
        claimed = claims;
        if (this.#tryToHold(claims)) return;
        freeSlot();
        await new Promise<void>((resolve) => this.#waiting.set(claims, resolve));
        freeSlot = await this.#slots.take(true);
      },
      end: () => {
        this.#held.delete(claimed);
        for (const [claims, resume] of this.#waiting) {
          if (this.#tryToHold(claims) && this.#waiting.delete(claims)) resume();
        }
        freeSlot();
      },
    };
  }

  /** All or none, so that two cases can never wait for each other. */
  #tryToHold(claims: Claim[]): boolean {
    const isTaken = (claim: Claim) => [...this.#held].some((held) => held.some((other) => collide(claim, other)));
    if (claims.some(isTaken)) return false;
    if (claims.length > 0) this.#held.add(claims);
    return true;
  }
}

/** The cluster-scoped objects that a case applies or deletes. A kind not yet served has a CRD, which is one. */
export async function claimsOf(plan: Case, client: Client, signal: AbortSignal): Promise<Claim[]> {
  const written = plan.steps
    .flatMap((step) => step.try)
    .flatMap((operation): Query[] => {
      if (operation.type === "apply") return [queryFor(operation.object)];
      return operation.type === "delete" ? operation.targets.map(({ query }) => query) : [];
    })
    .concat((plan.manifests ?? []).map(queryFor));
  // If the server cannot say, a claim too many costs only time.
  const unknown = (error: unknown) => ({ namespaced: error instanceof UnservedKindError });
  const resources = await Promise.all(written.map((query) => client.discovery.find(query, signal).catch(unknown)));
  const clusterScoped = written
    .filter((_query, i) => resources[i]?.namespaced === false)
    .map(({ apiVersion, kind, name }) => ({ kind: `${groupOf(apiVersion)}/${kind.toLowerCase()}`, name }));
  return [...clusterScoped, ...(plan.claims ?? [])];
}
