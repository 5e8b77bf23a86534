// Shows a Job's progress, and then makes its shards' records the session's own.

import { isAbsolute, join, resolve, sep } from "node:path";
import { nameOf, namespaceQuery, type Query, runLabel } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import { Failure } from "../../data/problem.ts";
import type { Client } from "../../kube/client.ts";
import { readLog } from "../../kube/logs.ts";
import { type Merged, mergeRecords } from "../../record/merge.ts";
import { eventsFile } from "../../record/write.ts";
import type { ShardDisplay, ShardRow } from "../../report/shards.ts";
import { oneLine } from "../../report/text.ts";
import type { Session } from "../../runner/session.ts";
import { isLocalPath } from "../../suites/locations.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { withTimeout } from "../../util/time.ts";
import { listSome } from "../../util/words.ts";
import { formatProgress } from "../progress.ts";
import { JobFollower, type JobView, type PodView } from "./follow.ts";
import { containerName, graceSeconds } from "./manifest.ts";
import type { Attempt } from "./records.ts";
import { fetchRecord, type JobIdentity } from "./records.ts";

const defaultStartTimeoutMs = 5 * 60_000;
const requestMs = 10_000;

// The local run writes these events itself, so the shards' copies are dropped.
const ownEvents = new Set(["run-started", "cluster-chosen", "shard", "run-finished"]);

export interface ProgressOptions {
  startTimeoutMs?: number;
  display?: ShardDisplay;
}

export class FollowedJob {
  readonly #display: ShardDisplay | undefined;
  readonly #follower: JobFollower;

  constructor(
    private readonly client: Client,
    private readonly job: JobIdentity,
    private readonly session: Session,
    options: ProgressOptions,
  ) {
    this.#display = options.display;
    this.#follower = new JobFollower(client, job, {
      startTimeoutMs: options.startTimeoutMs ?? defaultStartTimeoutMs,
      onView: (view) => this.#display?.show(rowsOf(view)),
    });
  }

  /** Whatever ends the wait, the records that there are get reported. `testDirs` are as they are named here. */
  async collectResults({ isOurs, testDirs = [] }: { isOurs: boolean; testDirs?: string[] }): Promise<void> {
    const trouble = await this.#wait(isOurs);
    const view = await this.#follower.finalView();
    const { files, problems } = await this.#fetch(view);
    const merged = files.length > 0 ? await mergeRecords(files) : undefined;
    if (merged) await this.#replay(merged, testDirs);
    if (trouble) throw trouble.error;
    problems.push(...(merged?.state.problems ?? []), ...(await this.#deadPodProblems(view)));
    if (merged?.state.status === "passed" && problems.length === 0) return;
    if (merged && (merged.state.cases.size > 0 || [...view.attempts.values()].some(({ hasVerdict }) => hasVerdict)))
      throw new Failure(...problems);
    const lines = problems.map(({ message, output }) => [message, output ?? []].flat().join("\n"));
    throw new UserError(["no shard could run", ...lines].join("\n"));
  }

  /** Those that pods made and did not live to delete. */
  async strayNamespaces(): Promise<Query[]> {
    const dead = [...this.#follower.view.attempts.values()].flatMap(({ run, hasVerdict }) =>
      run && !hasVerdict ? run : [],
    );
    const listings = dead.map((run) =>
      withTimeout(requestMs, undefined, (signal) =>
        this.client.list({ ...namespaceQuery(), labels: { [runLabel]: run } }, signal),
      )
        // A user who may not list namespaces is taken to have created none.
        .catch(() => ({ objects: [] })),
    );
    return (await Promise.all(listings)).flatMap(({ objects }) => objects.map((one) => namespaceQuery(nameOf(one))));
  }

  async #wait(isOurs: boolean): Promise<{ error: unknown } | undefined> {
    try {
      await this.#follower.untilEnd(this.session.signal);
      return undefined;
    } catch (error) {
      this.#display?.close();
      // The Job is deleted next in any event.
      if (isOurs) await this.#follower.suspend((graceSeconds + 10) * 1000).catch(() => {});
      return { error };
    } finally {
      this.#display?.close();
    }
  }

  async #fetch({ attempts }: JobView): Promise<{ files: string[]; problems: Problem[] }> {
    const files: string[] = [];
    const problems: Problem[] = [];
    for (const attempt of attempts.values()) {
      if (!attempt.record) continue;
      const file = join(this.session.recordDirectory, "pods", attempt.pod.replace(/[^\w-]/g, "_"), eventsFile);
      try {
        await fetchRecord(this.client, this.job, attempt, file);
        files.push(file);
      } catch (error) {
        problems.push({ message: `the record of shard ${attempt.shard} did not come back whole: ${messageOf(error)}` });
      }
    }
    return { files, problems };
  }

  async #replay(merged: Merged, testDirs: string[]): Promise<void> {
    const { emit, state } = this.session;
    // The history knows a case by its folder, and pods were given no absolute ones.
    const roots = testDirs.filter(isAbsolute).map((path) => join(resolve(path), sep));
    const asHere = (group: string) =>
      isLocalPath(group) && roots.some((root) => join(resolve(group), sep).startsWith(root)) ? resolve(group) : group;
    for await (const event of merged.events()) {
      if (event.type === "cases-found") for (const one of event.cases) one.group = asHere(one.group);
      if (!ownEvents.has(event.type) && !(event.type === "cluster-simulated" && state.isSimulated)) emit(event);
    }
  }

  /** A pod without a record is a problem only if it was the last of a shard that has none. */
  async #deadPodProblems({ pods, attempts }: JobView): Promise<Problem[]> {
    const problems: Problem[] = [];
    const withRecord = new Set([...attempts.values()].flatMap(({ shard, record }) => (record ? shard : [])));
    for (const pod of pods) {
      const attempt = attempts.get(pod.name);
      if (attempt?.record) continue;
      const failed = attempt?.progress?.failed ?? [];
      const seen = failed.length > 0 ? `, after ${listSome(failed)} had failed` : "";
      const message = `shard ${pod.shard}: the pod ${pod.name} ended without a record (${pod.detail})${seen}`;
      if (pod !== pods.findLast(({ shard }) => shard === pod.shard))
        this.session.warn(`${message}; the shard ran again`);
      else if (withRecord.has(pod.shard)) this.session.warn(message);
      else problems.push({ message, output: await this.#lastLines(pod) });
    }
    return problems;
  }

  #lastLines({ name }: PodView): Promise<string | undefined> {
    const { namespace } = this.job;
    const request = { namespace, pod: name, container: containerName, tailLines: 20, limitBytes: 8192 };
    return withTimeout(requestMs, undefined, (signal) => readLog(this.client, request, signal)).then(
      (text) => text.trimEnd() || undefined,
      () => undefined,
    );
  }
}

function rowsOf({ pods, attempts }: JobView): ShardRow[] {
  const latest = [...new Map(pods.map((pod) => [pod.shard, pod])).values()].sort((a, b) => a.shard - b.shard);
  return latest.map((pod) => rowOf(pod, attempts.get(pod.name)));
}

function rowOf({ name, shard, state, detail }: PodView, attempt: Attempt | undefined): ShardRow {
  const { progress, record } = attempt ?? {};
  const counts =
    progress && `${formatProgress(progress)}${progress.failed.length > 0 ? ` (${listSome(progress.failed, 3)})` : ""}`;
  const phases = {
    waiting: detail ?? "waiting for its pod",
    running: counts ? "running" : "setting up",
    ended: `its pod ended (${detail})`,
  };
  const phase = record ? "ended" : phases[state];
  return {
    shard,
    isOver: !!record,
    line: oneLine(`shard ${shard}: ${phase}${counts ? `: ${counts}` : ""}`),
    news: `${name} ${phase} ${progress?.failed.length}`,
  };
}
