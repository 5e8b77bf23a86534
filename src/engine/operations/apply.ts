import type { JsonMap } from "../../data/json.ts";
import { formatQuery, isTerminating, type Query, queryFor, uidOf, versionOf } from "../../data/objects.ts";
import { Failure } from "../../data/problem.ts";
import { type Applied, apply } from "../../kube/apply.ts";
import { ApiError } from "../../kube/errors.ts";
import type { Apply } from "../../plan/plan.ts";
import { now } from "../../util/clock.ts";
import { UserError } from "../../util/errors.ts";
import { Backoff, sleep, TimeoutError, withTimeout } from "../../util/time.ts";
import type { CreatedObject } from "../cleanup/created.ts";
import type { Entry } from "../journal/write.ts";
import { useNamespace } from "../namespaces.ts";
import { runtimeFor } from "../runtime.ts";
import { awaitServiceAccount, clusterOf, log, type Scope, warn } from "../scope.ts";
import { isServersAnswer, refusalOf, requireNone } from "./judging.ts";

const isVerdict = (error: unknown) => error instanceof UserError || error instanceof Failure;

/** Returns the object as the server has it, unless nothing was applied. */
export async function applyObject(operation: Apply, scope: Scope): Promise<JsonMap | undefined> {
  const deadline = performance.now() + operation.timeoutMs;
  const backoff = new Backoff(50, 500);
  let attempt = () => applyOnce(operation, scope);
  let refusal: unknown;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      scope.signal.throwIfAborted();
      const msLeft = deadline - performance.now();
      // The server's last refusal explains more than the timeout of the final try.
      if (refusal && (msLeft <= 0 || error instanceof TimeoutError)) throw refusal;
      if (!operation.retriesUntilTimeout || !isVerdict(error) || msLeft <= 0) throw error;
      refusal = error;
      attempt = () =>
        withTimeout(msLeft, scope.signal, async (signal) => {
          await sleep(backoff.next(), signal);
          return applyOnce(operation, { ...scope, signal });
        });
    }
  }
}

async function applyOnce(operation: Apply, scope: Scope): Promise<JsonMap | undefined> {
  const { source, rejection, judge } = operation;
  const { operators } = scope.run.options;
  const object = scope.case === undefined && operators ? await operators.intercept(operation.object) : operation.object;
  if (!object) return undefined;
  const name = formatQuery(queryFor(object));
  let applied: Applied;
  try {
    applied = await write(object, operation, scope);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    if (judge && isServersAnswer(error)) {
      await requireNone(judge({ error: refusalOf(error) }, runtimeFor(scope)));
      return void log(scope, `${name} was refused: ${error.message}`);
    }
    if (!rejection || !isRefusal(error)) throw new UserError(`cannot apply ${name}: ${error.message}`, source);
    const { pattern } = rejection;
    // Lacking the right to write says nothing about the object, unless the test asks for just that.
    if (pattern ? !pattern.matches(error.message) : /User ".*" cannot /.test(error.message)) {
      const how = pattern ? `not with /${pattern.text}/` : "only for lack of rights";
      throw new UserError(`${name} was rejected, but ${how}: ${error.message}`, source);
    }
    log(scope, `${name} was rejected, as it must be: ${error.message}`);
    return undefined;
  }
  const aside = isTerminating(applied.object) ? ", which is being deleted" : "";
  log(scope, `${applied.created ? "created" : "updated"} ${name}${aside}`);
  await requireNone(judge?.(applied, runtimeFor(scope)));
  if (rejection) throw new UserError(`${name} was accepted, and must be rejected`, source);
  return operation.dryRun ? undefined : applied.object;
}

/** A verdict on the object, as opposed to trouble in reaching whoever gives one. */
function isRefusal(error: Error): boolean {
  return (
    error instanceof ApiError &&
    ([400, 403, 413, 422].includes(error.status) || /denied (the )?request/.test(error.message))
  );
}

async function write(object: JsonMap, operation: Apply, scope: Scope): Promise<Applied> {
  const { source, dryRun, cleanup } = operation;
  const { namespace, signal, run } = scope;
  const cluster = clusterOf(scope);
  run.secrets.learnFrom(object);
  if (object.kind === "Pod") await awaitServiceAccount(scope);
  const isKept = cleanup === "never" || scope.cleanup?.when === "none";
  let entry: Entry | undefined;
  const onCreating = (query: Query) => {
    // What the suite's set-up applies is there to stay.
    if (scope.case !== undefined) entry ??= run.journal.creating(cluster, query, { kept: isKept });
  };
  let ours: CreatedObject | undefined;
  const onCreate = (query: Query, created?: JsonMap) => {
    onCreating(query);
    if (!ours) {
      const shared = scope.namespaceIsShared || query.namespace !== namespace;
      ours = { type: "object", cluster, query, entry, shared, source, ...(cleanup !== "never" && cleanup) };
      if (cleanup !== "never") scope.created.push(ours);
    }
    if (!created) return;
    ours.uid = uidOf(created);
    entry?.created(ours.uid);
  };
  const warnings: string[] = [];
  const onWarning = (text: string) => {
    warnings.push(text);
    warn(scope, `the server says: ${text}`, source);
  };
  const hooks = { onCreating, onCreate, onWarning };
  const applied = await apply(cluster.client, object, { ...operation, ...hooks, namespace, signal }).finally(
    () => ours ?? entry?.gone(),
  );
  const { query } = applied;
  scope.written.set(`${cluster.server} ${formatQuery(query)}`, { cluster, query, manifest: object });
  const version = versionOf(applied.object);
  if (!dryRun)
    scope.writes.objects.push({ query, isDeletion: false, at: now(), cluster: scope.cluster, version, warnings });
  if (!dryRun && !scope.cluster) await scope.moments?.wrote(version, signal);
  if (applied.object.kind === "Namespace" && !applied.created && !dryRun) await useNamespace(applied.object, scope);
  return applied;
}
