// `test --in-cluster` and `collect`: a Job does the testing, and this process reports as if it had.

import { randomBytes } from "node:crypto";
import type { RunConfig } from "../../config/run-config.ts";
import { getString, type JsonMap } from "../../data/json.ts";
import { formatQuery, type Query, queryFor, uidOf } from "../../data/objects.ts";
import type { Entry } from "../../engine/journal/write.ts";
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import { hasStatus } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { undoIfAbandoned } from "../../process/reaper.ts";
import type { RunOutcome } from "../../report/reporter.ts";
import { connect } from "../../runner/connect.ts";
import { runTasks } from "../../runner/run.ts";
import { caseSelector } from "../../runner/selection/selection.ts";
import type { SessionOptions } from "../../runner/session.ts";
import { UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { loadPayload } from "../payload.ts";
import { pathsIn } from "../pod-config.ts";
import type { JobRequest } from "../request.ts";
import { jobQuery } from "./follow.ts";
import { jobObjects, maxBundleBytes } from "./manifest.ts";
import { createOnce, type JobIdentity } from "./records.ts";
import { removeObjects } from "./remove.ts";
import type { ProgressOptions } from "./results.ts";
import { FollowedJob } from "./results.ts";

const requestMs = 30_000;

interface SubmitOptions extends ProgressOptions {
  keepJob?: boolean;
  /** The script of seatrial's command, which removes the Job if this process is killed. */
  program: string;
}

export async function runInCluster(
  request: JobRequest,
  settings: SubmitOptions,
  options: SessionOptions,
): Promise<RunOutcome> {
  const { config, options: job } = request;
  const { keepJob } = settings;
  const selector = await caseSelector(config);
  const ownConfig = { ...config, cluster: { ...config.cluster, writeKubeconfig: undefined } };
  return runTasks(ownConfig, options, async (session) => {
    const { warn, signal, ui } = session;
    const payload = await loadPayload(request, { warn, say: ui.tell, signal, maxBytes: maxBundleBytes }, selector);
    const name = `seatrial-${randomBytes(5).toString("hex")}`;
    const namespace = job.jobNamespace ?? name;
    const objects = jobObjects(payload, { ...job, name });
    const { clusters, journal } = await connect(session);
    const { client } = clusters.own;
    // A pod with the administrator's rights must not outlast a run that is killed.
    const undo = [process.execPath, settings.program, "remove-job", clusters.kubeconfig()];
    const cancelUndo = keepJob ? undefined : undoIfAbandoned([...undo, JSON.stringify(objects.map(queryFor))]);
    const made = new Map<Query, Entry>();
    let followed: FollowedJob | undefined;
    session.defer(async () => {
      const strays = payload.deletesAll ? ((await followed?.strayNamespaces()) ?? []) : [];
      if (keepJob) ui.tell(`kept: ${[...made.keys()].map(formatQuery).join(", ")}`);
      const left = await removeObjects(client, [...(keepJob ? [] : made.keys()), ...strays]);
      for (const line of left) warn(line);
      if (left.length === 0 && !keepJob) for (const entry of made.values()) entry.gone();
      cancelUndo?.();
    });
    for (const object of objects) {
      const query = queryFor(object);
      const entry = journal.creating(clusters.own, query, { kept: keepJob, drains: query.kind === "Job" });
      made.set(query, entry);
      await submit(client, object, entry, signal, () => made.delete(query));
    }
    if (!config.output.quiet)
      ui.tell(`Job ${namespace}/${name}: ${count(job.shards ?? 1, "shard")}, image ${payload.image}`);
    followed = new FollowedJob(client, await findJob(client, name, namespace, signal), session, settings);
    await followed.collectResults({ isOurs: true, testDirs: pathsIn(config) });
  });
}

async function submit(client: Client, object: JsonMap, entry: Entry, signal: AbortSignal, onRefusal: () => void) {
  const query = queryFor(object);
  try {
    await requireNamed(client, object, signal);
    entry.created(uidOf((await createOnce(client, query, object, signal)) ?? {}));
  } catch (error) {
    if (hasStatus(error, 400, 401, 403, 404, 422)) {
      onRefusal();
      entry.gone();
    }
    if (signal.aborted || !(error instanceof UserError)) throw error;
    const way = "\nWith rights in one namespace alone, pass --job-namespace, --service-account and --namespace.";
    const hint = hasStatus(error, 403) && query.namespace === undefined ? way : "";
    throw new UserError(`cannot create ${formatQuery(query)}: ${error.message} ${hint}`);
  }
}

/** The server takes a binding to a role that does not exist, and the pods would then fail one by one. */
async function requireNamed(client: Client, object: JsonMap, signal: AbortSignal): Promise<void> {
  if (object.kind !== "ClusterRoleBinding") return;
  const query = { apiVersion: `${object.apiVersion}`, kind: "ClusterRole", name: getString(object, "roleRef", "name") };
  const role = await retry(requestMs, signal, (bounded) => client.get(query, bounded)).catch(() => ({}));
  if (!role) throw new UserError(`there is no ${formatQuery(query)}`);
}

async function findJob(client: Client, name: string, namespace: string, signal: AbortSignal): Promise<JobIdentity> {
  const job = await retry(requestMs, signal, (bounded) => client.get(jobQuery({ name, namespace }), bounded));
  if (!job) throw new UserError(`there is no Job ${name} in the namespace ${namespace}`);
  return { name, namespace, uid: uidOf(job) ?? "" };
}

/** The Job is the user's, so it is neither stopped nor deleted. */
export function collectJob(
  config: RunConfig,
  job: ProgressOptions & { name: string; namespace: string },
  options: SessionOptions,
): Promise<RunOutcome> {
  return runTasks(config, options, async (session) => {
    const { client } = (await connect(session)).clusters.own;
    const found = await findJob(client, job.name, job.namespace, session.signal);
    const followed = new FollowedJob(client, found, session, job);
    session.defer(async () => {
      for (const stray of await followed.strayNamespaces()) session.warn(`a pod that died left ${formatQuery(stray)}`);
    });
    await followed.collectResults({ isOurs: false });
  });
}

export async function removeAbandoned(kubeconfig: string, queries: string): Promise<void> {
  await removeObjects(new Client(new Connection(loadAccess({ kubeconfig }))), JSON.parse(queries));
}
