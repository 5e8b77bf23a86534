// Deletes what a case created, newest first, and frees its slot as soon as no later case could collide with it.

import { allGone } from "../../checks/gone.ts";
import type { JsonMap } from "../../data/json.ts";
import { formatQuery, hasOthersFinalizer, nameOf, namespaceQuery, type Query, queryFor } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import type { CleanupRules } from "../../plan/plan.ts";
import { messageOf } from "../../util/errors.ts";
import { sleep } from "../../util/time.ts";
import { deleteUnlessUsed } from "../namespace-users.ts";
import { runOperations } from "../operations/run.ts";
import { log, type Scope, uninterruptible, warn } from "../scope.ts";
import { waitFor } from "../wait/waiter.ts";
import type { CreatedObject, UsedNamespace } from "./created.ts";
import { awaitNamespace } from "./namespace-wait.ts";

const hurriedRequestMs = 3000;
// On a bare API server nothing removes Kubernetes' own finalizers.
const maxOwnFinalizerWaitMs = 30_000;

type Waiting = () => Promise<void>;

/** After an interrupt it still sends every deletion, but waits for none. */
export function cleanUp(scope: Scope, rules: CleanupRules, freeSlot: () => void): Promise<Problem[]> {
  return new Cleanup(scope, rules).run(freeSlot);
}

/** Notes that all that was created stays on purpose. */
export function keepAll({ created }: Scope): void {
  for (const one of created) {
    if (one.type === "object") one.entry?.keep();
    if (one.type === "namespace") one.use.entry?.keep();
  }
}

class Cleanup {
  readonly #problems: Problem[] = [];

  constructor(
    private readonly scope: Scope,
    private readonly rules: CleanupRules,
  ) {}

  async run(freeSlot: () => void): Promise<Problem[]> {
    const { created, namespaceIsShared, run } = this.scope;
    const colliding: Waiting[] = [];
    const harmless: Waiting[] = [];
    for (let entry = created.pop(); entry; entry = created.pop()) {
      if (entry.type === "pause") {
        await sleep(entry.ms, this.scope.signal).catch(() => {});
        continue;
      }
      if (entry.type === "operations") {
        const scope = uninterruptible({ ...this.scope, cluster: entry.cluster });
        this.#problems.push(...(await runOperations(entry.operations, scope)).problems);
        continue;
      }
      const waiting = await (entry.type === "object" ? this.#deleteObject(entry) : this.#deleteNamespace(entry));
      if (!waiting) continue;
      if (entry.type === "object" && this.rules.ordered) await waiting();
      else if (entry.type === "object") colliding.push(waiting);
      // An older object may be the very cluster that this namespace is in.
      else if (created.some(({ type }) => type === "object")) await waiting();
      else (namespaceIsShared ? colliding : harmless).push(waiting);
    }
    const all = (waits: Waiting[]) => Promise.all(waits.map((waiting) => waiting()));
    await Promise.all([all(harmless), all(colliding).then(run.options.waitForTeardown ? undefined : freeSlot)]);
    return this.#problems;
  }

  async #deleteObject(created: CreatedObject): Promise<Waiting | undefined> {
    const { query, uid, entry, shared, source, propagation = "Background" } = created;
    const { client } = created.cluster;
    const limitMs = created.timeoutMs ?? this.rules.timeoutMs;
    const { namespace, signal } = this.scope;
    // Outside our own namespace, an object of the same name may by now be somebody else's.
    const options = { ...(shared && uid && { preconditions: { uid } }), propagationPolicy: propagation };
    try {
      const { lingering, isInUse } = await this.#send(client, query, options, shared);
      if (isInUse) return undefined;
      entry?.gone();
      const { ordered, strict } = this.rules;
      if (!lingering || !(shared || ordered)) return undefined;
      const mustGo = ordered || strict || hasOthersFinalizer(lingering);
      const timeoutMs = Math.min(limitMs, mustGo ? Infinity : maxOwnFinalizerWaitMs);
      return async () => {
        if (lingering.kind === "Namespace" && mustGo) return this.#awaitNamespace(client, lingering, limitMs);
        const apiVersion = queryFor(lingering).apiVersion || query.apiVersion;
        const check = allGone({ ...query, apiVersion }, [lingering], source);
        const problems = await waitFor([check], { client, namespace, timeoutMs, signal }).catch(() => []);
        if (mustGo) this.#problems.push(...problems);
        else for (const { message } of problems) warn(this.scope, `after the case, ${message}`, source);
      };
    } catch (error) {
      const name = formatQuery(query);
      if (hasStatus(error, 409)) {
        entry?.gone();
        warn(this.scope, `${name} stays: it is no longer the object that we created`, source);
      } else this.#problems.push({ message: `cannot delete ${name}: ${messageOf(error)}`, source });
      return undefined;
    }
  }

  async #deleteNamespace({ cluster: { client }, name: namespace, use }: UsedNamespace): Promise<Waiting | undefined> {
    const { run } = this.scope;
    if (this.rules.namespace === "kept") return undefined;
    const ended = run.namespaceUses.leave(use);
    if (!ended) return undefined;
    let lingering: JsonMap | undefined;
    try {
      const sent = await this.#send(client, namespaceQuery(namespace), {}, this.scope.namespaceIsShared);
      lingering = sent.lingering;
      if (!sent.isInUse) use.entry?.gone();
    } catch (error) {
      this.#problems.push({ message: `cannot delete the namespace ${namespace}: ${messageOf(error)}` });
    }
    if (!lingering || this.rules.namespace === "unawaited") return void ended();
    // Overlapping deletions queue up in the cluster. The clock starts when ours is as near the front as it would
    // be if cases waited for their own.
    return () =>
      run.deletionWaits.hold(() => this.#awaitNamespace(client, lingering, this.rules.timeoutMs)).finally(ended);
  }

  async #awaitNamespace(client: Client, deleted: JsonMap, timeoutMs: number): Promise<void> {
    const { signal } = this.scope;
    const namespace = nameOf(deleted);
    try {
      const problem = await awaitNamespace(client, deleted, timeoutMs, signal);
      if (problem) this.#problems.push(problem);
      else log(this.scope, `deleted Namespace ${namespace}`);
    } catch (error) {
      if (!signal.aborted) throw error;
      log(this.scope, `asked for the deletion of Namespace ${namespace}, and did not wait for it`);
    }
  }

  async #send(
    client: Client,
    query: Query,
    options: JsonMap,
    isShared: boolean,
  ): Promise<{ lingering?: JsonMap; isInUse?: boolean }> {
    // A cluster that is down must not cost the whole timeout once for every object.
    const hurried = this.scope.signal.aborted || this.#problems.length > 0;
    const timeoutMs = Math.max(hurried ? 0 : this.rules.timeoutMs, hurriedRequestMs);
    if (!isShared || query.kind !== "Namespace" || query.apiVersion !== "v1") {
      const request = (signal: AbortSignal) =>
        client.inServedVersion(query, signal, (served) => client.delete(served, options, signal));
      return { lingering: await retry(timeoutMs, undefined, request) };
    }
    const { id } = this.scope.run;
    const { users, lingering } = await retry(timeoutMs, undefined, (signal) =>
      deleteUnlessUsed(client, query, id, options, signal),
    );
    if (users.length > 0) log(this.scope, `kept Namespace ${query.name}, which the run ${users[0]} still uses`);
    return { lingering, isInUse: users.length > 0 };
  }
}
