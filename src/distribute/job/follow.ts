// Watches a Job, its pods and what they post, until there is no more to wait for.

import { getList, getPath, getString, type JsonMap } from "../../data/json.ts";
import { conditionOf, nameOf, type Query, uidOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { retry } from "../../kube/retry.ts";
import { UserError } from "../../util/errors.ts";
import { formatDuration, sleep, withTimeout } from "../../util/time.ts";
import { containerName, jobUidLabel } from "./manifest.ts";
import { type Attempt, attemptIn, attemptsQuery, type JobIdentity } from "./records.ts";

export interface PodView {
  name: string;
  /** From 1. */
  shard: number;
  createdAt: string;
  state: "waiting" | "running" | "ended";
  /** What it waits for, or how it ended. */
  detail?: string;
  /** It will never start. */
  cannotStart?: boolean;
  /** Our container has ended, but one that a webhook added keeps the pod running, and so the Job too. */
  isHeld?: boolean;
}

export interface JobView {
  /** Oldest first, with those that have been deleted. */
  pods: PodView[];
  attempts: Map<string, Attempt>;
}

export interface FollowOptions {
  startTimeoutMs: number;
  onView(view: JobView): void;
}

const pollMs = 100;
const requestMs = 30_000;

export const jobQuery = ({ name, namespace }: Omit<JobIdentity, "uid">): Query => ({
  apiVersion: "batch/v1",
  kind: "Job",
  name,
  namespace,
});

function viewOf(pod: JsonMap): PodView {
  const index = getString(pod, "metadata", "annotations", "batch.kubernetes.io/job-completion-index");
  const createdAt = getString(pod, "metadata", "creationTimestamp") ?? "";
  const identity = { name: nameOf(pod), shard: Number(index) + 1, createdAt };
  const phase = getString(pod, "status", "phase");
  // The kubelet sorts these by name, so an injected `istio-proxy` comes first.
  const containers = getList(pod, "status", "containerStatuses");
  const state = getPath(
    containers.find((one) => getString(one, "name") === containerName),
    "state",
  );
  const isHeld = phase === "Running" && containers.length > 1 && !!getPath(state, "terminated");
  const words = (value = pod.status) =>
    [getString(value, "reason"), getString(value, "message")].filter(Boolean).join(": ") || undefined;
  if (phase === "Running" && !isHeld) return { ...identity, state: "running" };
  if (isHeld || phase === "Succeeded" || phase === "Failed") {
    const code = getPath(state, "terminated", "exitCode");
    const killed = getString(state, "terminated", "reason") === "OOMKilled" ? ", out of memory" : "";
    return { ...identity, state: "ended", isHeld, detail: words() ?? `exit status ${code ?? "unknown"}${killed}` };
  }
  const unscheduled = getList(pod, "status", "conditions").find((one) => getString(one, "reason") === "Unschedulable");
  const obstacle = getPath(state, "waiting") ?? unscheduled ?? null;
  const cannotStart = ["InvalidImageName", "ErrImageNeverPull"].includes(getString(obstacle, "reason") ?? "");
  return { ...identity, state: "waiting", detail: getString(obstacle, "message") && words(obstacle), cannotStart };
}

const hasEnded = (job: JsonMap) => conditionOf(job, "Complete", "True") ?? conditionOf(job, "Failed", "True");

export class JobFollower {
  readonly #pods = new Map<string, PodView>();
  readonly #attempts = new Map<string, Attempt>();

  constructor(
    private readonly client: Client,
    private readonly job: JobIdentity,
    private readonly options: FollowOptions,
  ) {}

  get view(): JobView {
    const pods = [...this.#pods.values()].sort((a, b) => a.createdAt.localeCompare(b.createdAt));
    return { pods, attempts: this.#attempts };
  }

  /** Rejects if the Job goes away, or if its pods do not start. */
  untilEnd(signal: AbortSignal): Promise<void> {
    const { startTimeoutMs } = this.options;
    let lastRunning = performance.now();
    let endedPods = 0;
    return this.#until(Infinity, signal, async (job) => {
      if (!job) throw new UserError(`the Job ${this.job.name} was deleted before it ended`);
      const { pods } = this.view;
      const ended = pods.filter(({ state }) => state === "ended").length;
      if (ended > endedPods || pods.some(({ state }) => state === "running")) lastRunning = performance.now();
      endedPods = ended;
      const held = new Set(pods.filter(({ isHeld }) => isHeld).map(({ shard }) => shard));
      if (hasEnded(job) || held.size === getPath(job, "spec", "completions")) return true;
      const stuck = pods.find(({ cannotStart }) => cannotStart);
      if (stuck) throw new UserError(`the Job's pods cannot start: ${stuck.detail}`);
      if (startTimeoutMs === 0 || performance.now() - lastRunning < startTimeoutMs) return false;
      const why =
        pods.find(({ state, detail }) => state === "waiting" && detail)?.detail ?? (await this.#lastWarning());
      throw new UserError(`no pod of the Job has run for ${formatDuration(startTimeoutMs)}: ${why}`);
    });
  }

  /** Has the Job stop its pods, which then clean up and hand in what they have. */
  async suspend(timeoutMs: number): Promise<void> {
    const body = { spec: { suspend: true } };
    await retry(requestMs, undefined, (signal) => this.client.patch(jobQuery(this.job), body, { signal }));
    await this.#until(timeoutMs, undefined, async () => this.view.pods.every(({ state }) => state !== "running"));
  }

  /** Read afresh, since the watch of one kind may lag behind that of another. */
  async finalView(): Promise<JobView> {
    const { objects } = await retry(requestMs, undefined, (signal) =>
      this.client.list(attemptsQuery(this.job), signal),
    );
    for (const object of objects) this.#noteAttempt(object);
    return this.view;
  }

  #noteAttempt(object: JsonMap): void {
    const attempt = attemptIn(object);
    if (attempt) this.#attempts.set(attempt.pod, attempt);
  }

  #until(ms: number, parent: AbortSignal | undefined, isDone: (job: JsonMap | undefined) => Promise<boolean>) {
    const { name, namespace, uid } = this.job;
    return withTimeout(ms, parent, async (signal) => {
      let refusal: unknown;
      const onError = (error: unknown) => {
        if (hasStatus(error, 401, 403)) refusal = error;
      };
      const jobs = new Informer(this.client, jobQuery(this.job), { signal, onError });
      const podQuery = { apiVersion: "v1", kind: "Pod", namespace, labels: { [jobUidLabel]: uid } };
      const pods = new Informer<PodView>(this.client, podQuery, {
        signal,
        onError,
        keep: viewOf,
        onChange: (pod) => this.#pods.set(pod.name, pod),
        onDelete: (pod) => this.#pods.set(pod.name, pod.state === "ended" ? pod : gone(pod)),
      });
      const onChange = (object: JsonMap) => this.#noteAttempt(object);
      const attempts = new Informer(this.client, attemptsQuery(this.job), { signal, onError, onChange });
      let isSynced = false;
      void Promise.all([jobs.synced, pods.synced, attempts.synced]).then(() => {
        isSynced = true;
      });
      for (;;) {
        await sleep(pollMs, signal);
        if (refusal) throw refusal;
        if (!isSynced) continue;
        // One may have gone while nothing watched.
        for (const pod of this.#pods.values()) {
          if (pod.state !== "ended" && !pods.get(pod.name, namespace)) this.#pods.set(pod.name, gone(pod));
        }
        this.options.onView(this.view);
        const job = jobs.get(name, namespace);
        if (await isDone(job && uidOf(job) === uid ? job : undefined)) return;
      }
    });
  }

  /** Admission and quotas refuse a pod before it exists, and only an Event tells of that. */
  async #lastWarning(): Promise<string> {
    const { name, namespace } = this.job;
    const query = { apiVersion: "v1", kind: "Event", namespace };
    const listing = await withTimeout(requestMs, undefined, (signal) => this.client.list(query, signal)).catch(
      () => {},
    );
    const warning = listing?.objects.findLast((event) => {
      const subject = getString(event, "involvedObject", "name") ?? "";
      return event.type === "Warning" && (subject === name || this.#pods.has(subject));
    });
    const guess = this.#pods.size > 0 ? "no node has started one" : "none was created; does a Job controller run?";
    return getString(warning, "message") ?? guess;
  }
}

const gone = (pod: PodView): PodView => ({ ...pod, state: "ended", detail: "it was deleted", cannotStart: false });
