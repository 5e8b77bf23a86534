// A line for each shard: redrawn on a terminal, and elsewhere printed again now and then.

import type { JobView, PodView } from "../../distribute/job/follow.ts";
import type { Attempt } from "../../distribute/job/records.ts";
import { formatProgress } from "../../distribute/progress.ts";
import { Screen } from "../../report/screen.ts";
import { oneLine } from "../../report/text.ts";
import { listSome } from "../../util/words.ts";

const countsEveryMs = 5000;
// CI services end a job that stays silent for long.
const maxSilenceMs = 60_000;

/** `news` differs when there is more to tell than higher counts. */
function describe({ name, shard, state, detail }: PodView, attempt: Attempt | undefined) {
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
    isOver: !!record,
    line: oneLine(`shard ${shard}: ${phase}${counts ? `: ${counts}` : ""}`),
    news: `${name} ${phase} ${progress?.failed.length}`,
  };
}

export class ShardDisplay {
  readonly #screen: Screen;
  readonly #printed = new Map<number, { line: string; news: string; at: number }>();
  #isOff: boolean;

  constructor(stream: NodeJS.WriteStream, isQuiet: boolean) {
    this.#screen = new Screen(stream);
    this.#isOff = isQuiet;
  }

  show({ pods, attempts }: JobView): void {
    if (this.#isOff) return;
    const latest = [...new Map(pods.map((pod) => [pod.shard, pod])).values()].sort((a, b) => a.shard - b.shard);
    const rows = latest.map((pod) => ({ shard: pod.shard, ...describe(pod, attempts.get(pod.name)) }));
    if (this.#screen.isLive) {
      this.#screen.setStatus(rows.slice(0, this.#screen.rows - 2).map(({ line }) => line));
      return;
    }
    const at = performance.now();
    for (const { shard, line, news, isOver } of rows) {
      const last = this.#printed.get(shard);
      const pauseMs = line !== last?.line ? countsEveryMs : isOver ? Infinity : maxSilenceMs;
      if (last?.news === news && at - last.at < pauseMs) continue;
      this.#printed.set(shard, { line, news, at });
      this.#screen.print([line]);
    }
  }

  close(): void {
    this.#isOff = true;
    this.#screen.setStatus([]);
  }
}
