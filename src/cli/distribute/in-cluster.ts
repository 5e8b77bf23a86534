// `test --in-cluster` and `collect`: a Job does the testing, and this process reports as if it had.
import { randomBytes } from "node:crypto";
import { getString, type JsonMap } from "../../data/json.ts";
import { formatQuery, type Query, queryFor, uidOf } from "../../data/objects.ts";
import { jobQuery } from "../../distribute/job/follow.ts";
import { jobObjects, maxBundleBytes } from "../../distribute/job/manifest.ts";
import { createOnce, type JobIdentity } from "../../distribute/job/records.ts";
import { removeObjects } from "../../distribute/job/remove.ts";
import type { Entry } from "../../engine/journal/write.ts";
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import { hasStatus } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { undoIfAbandoned } from "../../process/reaper.ts";
import { UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import type { Argument } from "../arguments.ts";
import { overriddenAccess } from "../chainsaw/access.ts";
import { withCluster } from "../connect.ts";
import type { AccessFlags, OutputFlags, TestFlags } from "../flags.ts";
import { rememberRun } from "../history/hooks.ts";
import { reportOptions } from "../report-options.ts";
import { EarlyWarnings, Session } from "../session.ts";
import { loadCargo } from "./cargo.ts";
import { FollowedJob } from "./followed-job.ts";
import { readOrder } from "./order.ts";
import type { ShardFlags } from "./register.ts";

const requestMs = 30_000;

export async function testInCluster(
  directories: string[],
  flags: TestFlags & ShardFlags,
  given: Argument[],
): Promise<number> {
  const early = new EarlyWarnings();
  const order = await readOrder(directories, flags, given, early.warn);
  const { suites, fields } = order;
  const access = overriddenAccess(flags, early.warn);
  const session = new Session(suites?.name ?? "", flags, suites?.reports ?? reportOptions(flags, early.warn), early);
  session.limitTo(suites?.maxTimeMs ?? flags.maxTime);
  const { warn, signal, tell } = session;
  const code = await session.run(async () => {
    const cargo = await loadCargo(order, { warn, say: tell, signal, maxBytes: maxBundleBytes });
    const name = `seatrial-${randomBytes(5).toString("hex")}`;
    const namespace = flags.jobNamespace ?? name;
    const objects = jobObjects(cargo, { ...flags, name });
    return withCluster(session, { flags: access }, async ({ clusters, journal }) => {
      const { client } = clusters.own;
      // A pod with the administrator's rights must not outlast a run that is killed.
      const undo = [process.execPath, process.argv[1] ?? "", "remove-job", clusters.kubeconfig()];
      const callOff = flags.keepJob ? undefined : undoIfAbandoned([...undo, JSON.stringify(objects.map(queryFor))]);
      const made = new Map<Query, Entry>();
      const note = (query: Query) =>
        journal.creating(clusters.own, query, { kept: flags.keepJob, drains: query.kind === "Job" });
      let followed: FollowedJob | undefined;
      try {
        await submit(client, objects, { made, note }, signal);
        if (!flags.quiet) tell(`Job ${namespace}/${name}: ${count(flags.shards ?? 1, "shard")}, image ${cargo.image}`);
        followed = new FollowedJob(client, await findJob(client, name, namespace, signal), session, flags);
        const testDirs = [directories, flags.testDir ?? [], fields.testDirs ?? []].flat();
        return await session.whileStill(followed.bringBack({ isOurs: true, testDirs }));
      } finally {
        const strays = cargo.deletesAll ? ((await followed?.strayNamespaces()) ?? []) : [];
        if (flags.keepJob) tell(`kept: ${[...made.keys()].map(formatQuery).join(", ")}`);
        const removal = removeObjects(client, [...(flags.keepJob ? [] : made.keys()), ...strays]);
        const left = await session.whileStill(removal);
        for (const line of left) warn(line);
        if (left.length === 0 && !flags.keepJob) for (const entry of made.values()) entry.gone();
        callOff?.();
      }
    });
  });
  await rememberRun(session.state, flags, (message) => tell(`warning: ${message}`));
  return code;
}

interface Submitted {
  made: Map<Query, Entry>;
  note(query: Query): Entry;
}

async function submit(
  client: Client,
  objects: JsonMap[],
  { made, note }: Submitted,
  signal: AbortSignal,
): Promise<void> {
  for (const object of objects) {
    const query = queryFor(object);
    const entry = note(query);
    made.set(query, entry);
    try {
      await requireNamed(client, object, signal);
      entry.created(uidOf((await createOnce(client, query, object, signal)) ?? {}));
    } catch (error) {
      if (hasStatus(error, 400, 401, 403, 404, 422)) {
        made.delete(query);
        entry.gone();
      }
      if (signal.aborted || !(error instanceof UserError)) throw error;
      const way = "\nWith rights in one namespace alone, pass --job-namespace, --service-account and --namespace.";
      const hint = hasStatus(error, 403) && query.namespace === undefined ? way : "";
      throw new UserError(`cannot create ${formatQuery(query)}: ${error.message}${hint}`);
    }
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

type CollectFlags = AccessFlags & OutputFlags & Pick<ShardFlags, "jobNamespace" | "startTimeout">;

/** The Job is the user's, so it is neither stopped nor deleted. */
export function collect(name: string, flags: CollectFlags): Promise<number> {
  const early = new EarlyWarnings();
  const session = new Session(name, flags, reportOptions(flags, early.warn), early);
  return session.run(() =>
    withCluster(session, { flags }, async ({ clusters: { own } }) => {
      const job = await findJob(own.client, name, flags.jobNamespace ?? name, session.signal);
      const followed = new FollowedJob(own.client, job, session, flags);
      const result = await session.whileStill(followed.bringBack({ isOurs: false }));
      for (const stray of await followed.strayNamespaces()) session.warn(`a pod that died left ${formatQuery(stray)}`);
      return result;
    }),
  );
}

export async function removeAbandoned(kubeconfig: string, queries: string): Promise<void> {
  await removeObjects(new Client(new Connection(loadAccess({ kubeconfig }))), JSON.parse(queries));
}
