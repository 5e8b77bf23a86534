// Follows the log of each container that runs during the run, since a case's pods are gone by its end.

import { getPath, getString } from "../../data/json.ts";
import { containerStatuses } from "../../data/objects.ts";
import { ApiError, hasStatus } from "../../kube/errors.ts";
import { messageOf } from "../../util/errors.ts";
import { sharedController, sleep, unlessAborted, withTimeout } from "../../util/time.ts";
import type { BuiltInContext } from "../framework/context.ts";
import { podLocator, restartsOf } from "./pods.ts";
import type { Update } from "./watches.ts";

export interface LogOrigin {
  title: string;
  lane: string;
  row: string;
  locator: Record<string, string>;
}

const maxFollowed = 100;
const maxLine = 16 * 1024;
const maxBytes = 256 * 2 ** 20;
const lastLinesMs = 50;
const maxOpeningMs = 2000;
const retryMs = 1000;

export class PodLogs {
  readonly #stopping = sharedController();
  /** By pod, then by container: the restart count of the latest run that has been read. */
  readonly #read = new Map<string, Map<string, number>>();
  readonly #opening = new Set<Promise<unknown>>();
  #following = 0;
  #isForbidden = false;

  constructor(
    private readonly context: BuiltInContext,
    private readonly onLine: (source: LogOrigin, line: string) => void,
  ) {}

  onPod(update: Update): void {
    const { type, object, uid, locator } = update;
    if (type === "deleted") return void this.#read.delete(uid);
    const isNamed = this.context.settings.namespaces?.includes("kube-system");
    if (this.#isForbidden || (locator.namespace === "kube-system" && !isNamed)) return;
    for (const container of containerStatuses(object)) {
      const name = getString(container, "name") ?? "";
      const has = (...path: string[]) => getPath(container, ...path) !== undefined;
      const [run, isRunning] = [restartsOf(container), has("state", "running")];
      const hasRun = isRunning || has("state", "terminated") || has("lastState", "terminated");
      const ofPod = this.#read.get(uid) ?? new Map<string, number>();
      const lastRead = ofPod.get(name) ?? -1;
      if (!hasRun || run <= lastRead) continue;
      this.#read.set(uid, ofPod.set(name, run));
      if (type === "existing" && !isRunning) continue;
      const source = {
        title: `the container ${name} of ${update.subject}`,
        lane: "pods",
        row: `${locator.namespace}/${locator.name}`,
        locator: podLocator(update, name),
      };
      const since = type === "existing" ? this.context.scope.startedAt : undefined;
      // If we missed a run of the container, it probably crashed, so its log is read too.
      if (type !== "existing" && run - lastRead > 1) void this.#follow(source, { previous: "true" });
      void this.#follow(source, { follow: "true", ...(since && { sinceTime: new Date(since).toISOString() }) });
    }
  }

  /** Waits for the last lines only when monitors are enforced. */
  async finish(): Promise<void> {
    if (this.context.settings.isEnforced && this.#following > 0) {
      const opened = Promise.allSettled(this.#opening);
      await withTimeout(maxOpeningMs, undefined, (limit) => unlessAborted(opened, limit)).catch(() =>
        this.context.inconclusive("a log did not open before the run ended"),
      );
      await sleep(lastLinesMs);
    }
    this.stop();
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #follow(source: LogOrigin, options: Record<string, string>): Promise<void> {
    const { signal } = this.#stopping;
    if (this.#following >= maxFollowed) {
      return this.context.inconclusive(`only ${maxFollowed} logs are followed at once; name fewer namespaces`);
    }
    this.#following++;
    try {
      await this.#readOnce(source, options).catch(async (error) => {
        if (error instanceof ApiError && error.status < 500) throw error;
        const sinceTime = new Date(Date.now() - retryMs).toISOString();
        await sleep(retryMs, signal);
        await this.#readOnce(source, error instanceof ApiError ? options : { ...options, sinceTime });
      });
    } catch (error) {
      this.#isForbidden ||= hasStatus(error, 403);
      // The pod has gone, or its container is between two runs.
      if (signal.aborted || hasStatus(error, 400, 404) || !this.#read.has(source.locator.uid ?? "")) return;
      const why = `cannot read the log of ${source.title}: ${messageOf(error)}`;
      this.context.inconclusive(this.#isForbidden ? "this user may not read pods' logs" : why);
    } finally {
      this.#following--;
    }
  }

  async #readOnce(source: LogOrigin, options: Record<string, string>): Promise<void> {
    const { namespace, pod, container = "" } = source.locator;
    const query = new URLSearchParams({ container, limitBytes: String(maxBytes), ...options });
    const path = `/api/v1/namespaces/${namespace}/pods/${pod}/log?${query}`;
    const opening = this.context.host.client.connection.stream({ method: "GET", path, signal: this.#stopping.signal });
    this.#opening.add(opening);
    const { status, body } = await opening.finally(() => this.#opening.delete(opening));
    if (status !== 200) {
      body.destroy();
      throw new ApiError(status, "");
    }
    // A line reader would hold a line of any length.
    let unfinished = "";
    let bytes = 0;
    for await (const chunk of body.setEncoding("utf8")) {
      bytes += Buffer.byteLength(chunk);
      const lines = (unfinished + chunk).split("\n");
      unfinished = (lines.pop() ?? "").slice(0, maxLine);
      for (const line of lines) this.onLine(source, line.slice(0, maxLine));
    }
    if (unfinished) this.onLine(source, unfinished);
    if (bytes >= maxBytes)
      this.context.inconclusive(`only ${maxBytes / 2 ** 20} MiB of the log of ${source.title} was read`);
  }
}
