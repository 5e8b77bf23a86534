// A line for each shard: redrawn on a terminal, and elsewhere printed again now and then.

import { Screen } from "./screen.ts";

const countsEveryMs = 5000;
// CI services end a job that stays silent for long.
const maxSilenceMs = 60_000;

export interface ShardRow {
  shard: number;
  line: string;
  /** Changes when there is more to tell than higher counts. */
  news: string;
  isOver: boolean;
}

export class ShardDisplay {
  readonly #screen: Screen;
  readonly #printed = new Map<number, { line: string; news: string; at: number }>();
  #isClosed = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#screen = new Screen(stream);
  }

  show(rows: ShardRow[]): void {
    if (this.#isClosed) return;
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
    this.#isClosed = true;
    this.#screen.setStatus([]);
  }
}
