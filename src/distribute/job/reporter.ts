// In a Job's pod: posts the shard's progress, and at the end its record.

import { join } from "node:path";
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import type { RunEvent } from "../../record/events.ts";
import { eventsFile } from "../../record/write.ts";
import type { Reporter, RunView } from "../../report/reporter.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { podVariable } from "../in-pod.ts";
import { isProgress, progressOf, Updates } from "../progress.ts";
import type { JobIdentity } from "./records.ts";
import { type Attempt, postAttempt, postRecord } from "./records.ts";

const progressPaceMs = 1000;

export class ShardReporter implements Reporter {
  /** As `i/n`. */
  readonly shard: string;
  readonly #job: JobIdentity;
  readonly #attempt: Attempt;
  readonly #client = new Client(new Connection(loadAccess()));
  readonly #updates = new Updates(() => this.#post(), progressPaceMs);
  #run: RunView | undefined;

  constructor(env: NodeJS.ProcessEnv) {
    this.#job = {
      name: podVariable(env, "job"),
      namespace: podVariable(env, "namespace"),
      uid: podVariable(env, "jobUid"),
    };
    this.#attempt = { pod: podVariable(env, "name"), shard: Number(env.JOB_COMPLETION_INDEX) + 1 };
    this.shard = `${this.#attempt.shard}/${podVariable(env, "shards")}`;
  }

  onStart(run: RunView): void {
    this.#run = run;
  }

  onEvent(event: RunEvent): void {
    if (isProgress(event)) this.#updates.changed();
  }

  /** Returns false if no run began. */
  async upload(): Promise<boolean> {
    const [attempt, run] = [this.#attempt, this.#run];
    await this.#updates.close();
    if (!run) return false;
    try {
      attempt.record = await postRecord(this.#client, this.#job, attempt.pod, join(run.recordDirectory, eventsFile));
      attempt.hasVerdict = ["passed", "failed"].includes(run.state.status ?? "");
      await this.#post();
      return true;
    } catch (error) {
      throw new UserError(`shard ${attempt.shard} cannot hand in its record: ${messageOf(error)}`);
    }
  }

  #post() {
    const run = this.#run;
    const progress = run?.state.shard && progressOf(run.state);
    return postAttempt(this.#client, this.#job, { ...this.#attempt, run: run?.id, progress });
  }
}
