// Deletes what a case created, newest first, and frees its slot as soon as no later case could collide with it.
import { allGone } from "../../checks/gone.ts";
import { messageOf } from "../../data/errors.ts";
import type { JsonMap } from "../../data/json.ts";
import { formatQuery, type Query } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import { formatDuration, sleep } from "../../data/time.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus, UnservedKindError } from "../../kube/errors.ts";
import { persist } from "../../kube/retry.ts";
import type { CleanupRules } from "../../plan/plan.ts";
import { namespaceQuery } from "../namespaces.ts";
import { runOperations } from "../operations/run.ts";
import { log, type Scope, uninterruptible, warn } from "../scope.ts";
import { waitFor } from "../wait/waiter.ts";
import { describeBlockers, onlyAwaitsItsTurn } from "./blockers.ts";
import type { CreatedObject, UsedNamespace } from "./created.ts";

const hurriedRequestMs = 3000;
const longestCollisionWaitMs = 30_000;

type Waiting = () => Promise<void>;

/** After an interrupt it still sends every deletion, but waits for none. */
export function cleanUp(scope: Scope, rules: CleanupRules, freeSlot: () => void): Promise<Problem[]> {
  return new Cleanup(scope, rules).run(freeSlot);
}

/** Notes that all that was created stays on purpose. */
export function keepAll({ created }: Scope): void {
  for (const one of created) {
    if (one.type === "object") one.entry?.keep();
    if (one.type === "namespace") one.tenancy.entry?.keep();
  }
}

class Cleanup {
  readonly #scope: Scope;
  readonly #rules: CleanupRules;
  readonly #problems: Problem[] = [];

  constructor(scope: Scope, rules: CleanupRules) {
    this.#scope = scope;
    this.#rules = rules;
  }

  async run(freeSlot: () => void): Promise<Problem[]> {
    const { created, namespaceIsShared, run } = this.#scope;
    const colliding: Waiting[] = [];
    const harmless: Waiting[] = [];
    for (let entry = created.pop(); entry; entry = created.pop()) {
      if (entry.type === "pause") {
        await sleep(entry.ms, this.#scope.signal).catch(() => {});
        continue;
      }
      if (entry.type === "operations") {
        const scope = uninterruptible({ ...this.#scope, cluster: entry.cluster });
        this.#problems.push(...(await runOperations(entry.operations, scope)).problems);
        continue;
      }
      const waiting = await (entry.type === "object" ? this.#deleteObject(entry) : this.#deleteNamespace(entry));
      if (!waiting) continue;
      if (entry.type === "object" && this.#rules.ordered) await waiting();
      else if (entry.type === "object") colliding.push(waiting);
      // An older object may be the very cluster that this namespace is in.
      else if (created.some(({ type }) => type === "object")) await waiting();
      else (namespaceIsShared ? colliding : harmless).push(waiting);
    }
    const all = (waits: Waiting[]) => Promise.all(waits.map((waiting) => waiting()));
    await Promise.all([all(harmless), all(colliding).then(run.options.waitForTeardown ? undefined : freeSlot)]);
    return this.#problems;
  }

  async #deleteObject({
    cluster: { client },
    query,
    uid,
    entry,
    shared,
    source,
    timeoutMs: limitMs = this.#rules.timeoutMs,
    propagation = "Background",
  }: CreatedObject): Promise<Waiting | undefined> {
    const { namespace, signal } = this.#scope;
    // Outside our own namespace, an object of the same name may by now be somebody else's.
    const options: JsonMap = shared && uid ? { preconditions: { uid } } : {};
    try {
      const lingering = await this.#send(client, query, { ...options, propagationPolicy: propagation });
      entry?.gone();
      const { ordered, strict } = this.#rules;
      if (!lingering || !(shared || ordered)) return undefined;
      const mustGo = ordered || strict;
      const timeoutMs = Math.min(limitMs, mustGo ? Infinity : longestCollisionWaitMs);
      return async () => {
        const check = allGone(query, [lingering], source);
        const problems = await waitFor([check], { client, namespace, timeoutMs, signal }).catch(() => []);
        if (mustGo) this.#problems.push(...problems);
        else for (const { message } of problems) warn(this.#scope, `after the case, ${message}`, source);
      };
    } catch (error) {
      const name = formatQuery(query);
      if (hasStatus(error, 409)) {
        entry?.gone();
        warn(this.#scope, `${name} stays: it is no longer the object that we created`, source);
      } else this.#problems.push({ message: `cannot delete ${name}: ${messageOf(error)}`, source });
      return undefined;
    }
  }

  async #deleteNamespace({
    cluster: { client },
    name: namespace,
    tenancy,
  }: UsedNamespace): Promise<Waiting | undefined> {
    const { run } = this.#scope;
    if (this.#rules.namespace === "kept") return undefined;
    const ended = run.tenancies.leave(tenancy);
    if (!ended) return undefined;
    let lingering: JsonMap | undefined;
    try {
      lingering = await this.#send(client, namespaceQuery(namespace), {});
      tenancy.entry?.gone();
    } catch (error) {
      this.#problems.push({ message: `cannot delete the namespace ${namespace}: ${messageOf(error)}` });
    }
    if (!lingering || this.#rules.namespace === "unawaited") return void ended();
    // Overlapping deletions queue up in the cluster. The clock starts when ours is as near the front as it would
    // be if cases waited for their own.
    return () => run.deletionWaits.hold(() => this.#awaitNamespace(client, namespace, lingering)).finally(ended);
  }

  async #awaitNamespace(client: Client, namespace: string, deleted: JsonMap): Promise<void> {
    const { run, signal } = this.#scope;
    const { timeoutMs } = this.#rules;
    let latest = deleted;
    const onObject = (object: JsonMap) => {
      latest = object;
    };
    try {
      const check = allGone(namespaceQuery(namespace), [deleted]);
      for (let waitedMs = timeoutMs; ; waitedMs += timeoutMs) {
        const goneBefore = run.namespacesGone;
        const [problem] = await waitFor([check], { client, namespace, timeoutMs, signal, onObject });
        if (!problem) break;
        // A controller that is still working through the run's other namespaces is no fault of this case.
        if (problem.object && run.namespacesGone > goneBefore && (await onlyAwaitsItsTurn(client, latest, signal)))
          continue;
        this.#problems.push({
          message: `the namespace ${namespace} is still there after ${formatDuration(waitedMs)}`,
          notes: problem.object ? await describeBlockers(client, latest, signal) : [problem.message],
        });
        return;
      }
      run.namespacesGone++;
      log(this.#scope, `deleted Namespace ${namespace}`);
    } catch (error) {
      if (!signal.aborted) throw error;
      log(this.#scope, `asked for the deletion of Namespace ${namespace}, and did not wait for it`);
    }
  }

  #send(client: Client, query: Query, options: JsonMap): Promise<JsonMap | undefined> {
    // A cluster that is down must not cost the whole timeout once for every object.
    const hurried = this.#scope.signal.aborted || this.#problems.length > 0;
    return persist(Math.max(hurried ? 0 : this.#rules.timeoutMs, hurriedRequestMs), undefined, (signal) =>
      client.delete(query, options, signal).catch((error) => {
        if (error instanceof UnservedKindError) return undefined;
        throw error;
      }),
    );
  }
}
