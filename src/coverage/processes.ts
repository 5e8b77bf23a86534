// What each process of the controllers reached: its Go code, and its requests.

import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { GoCoverage } from "../record/coverage.ts";
import { mergeGoCoverage } from "../record/merge/coverage.ts";
import { now } from "../util/clock.ts";
import { messageOf } from "../util/errors.ts";
import { count } from "../util/words.ts";
import { type GoFunction, readCoverDirectory } from "./go/data.ts";

/** What the processes that have ended since it was last asked reached together. */
export interface Reached {
  functions: GoFunction[];
  requests: Set<string>;
  /** Why some of the counts are missing. */
  loss?: string;
}

interface Process {
  controller: string;
  folder: string;
  /** The user's own GOCOVERDIR. */
  copyTo?: string;
  requests: Set<string>;
  end?: string;
}

export class ProcessCoverage {
  total: GoCoverage | undefined;
  /** When a process last made a request unlike its earlier ones. */
  lastNewRequestAt: number | undefined;
  readonly #latest = new Map<string, Process>();
  readonly #measured = new Set<string>();
  readonly #losses = new Map<string, number>();
  readonly #gaps = new Set<string>();
  #unread: Process[] = [];
  #started = 0;

  constructor(private readonly folder: string) {}

  /** Gives the GOCOVERDIR of a process that is about to start, and the function that hears how it ended. */
  begin(controller: string, copyTo?: string): { folder: string; onEnd(how: string): void } {
    const folder = join(this.folder, String(++this.#started));
    mkdirSync(folder);
    const process: Process = { controller, folder, copyTo, requests: new Set() };
    this.#latest.set(controller, process);
    this.#unread.push(process);
    const onEnd = (how: string) => {
      process.end ??= how;
    };
    return { folder, onEnd };
  }

  noteRequest(controller: string, verb: string, { group, resource }: { group: string; resource: string }): void {
    const requests = this.#latest.get(controller)?.requests;
    const request = `${verb} ${group} ${resource}`;
    if (!requests?.has(request)) this.lastNewRequestAt = now();
    requests?.add(request);
  }

  take(): Reached {
    const reached: Reached = { functions: [], requests: new Set() };
    for (const process of this.#unread) if (process.end !== undefined) this.#read(process, reached);
    this.#unread = this.#unread.filter(({ end }) => end === undefined);
    return reached;
  }

  /** What could not be measured, each as a sentence. */
  gaps(): string[] {
    const unmeasured = [...this.#latest.keys()].filter((name) => !this.#measured.has(name));
    return [
      ...unmeasured.map(
        (name) => `the controller ${name} wrote no Go coverage; for that, build it with go build -cover`,
      ),
      ...[...this.#losses].map(([loss, times]) => (times > 1 ? `${count(times, "time")}, ${loss}` : loss)),
      ...this.#gaps,
    ];
  }

  #read({ controller, folder, copyTo, requests, end }: Process, reached: Reached): void {
    const lose = (why: string) => {
      reached.loss = `the controller ${controller} ${why}`;
      this.#measured.add(controller);
      this.#losses.set(reached.loss, (this.#losses.get(reached.loss) ?? 0) + 1);
    };
    for (const request of requests) reached.requests.add(request);
    try {
      const programs = readCoverDirectory(folder);
      // A process that is stopped at once may not have described itself yet.
      if (programs.some(({ hasCounts }) => !hasCounts) || (programs.length === 0 && this.#measured.has(controller)))
        lose(`${end}, so the Go code that it reached is not counted${adviceFor(end)}`);
      for (const { mode, functions } of programs.filter(({ hasCounts }) => hasCounts)) {
        this.#measured.add(controller);
        reached.functions = reached.functions.concat(functions);
        const files = functions.map(({ file, blocks }) => ({ name: file, blocks }));
        this.total = mergeGoCoverage([...(this.total ? [this.total] : []), { mode, files }]);
      }
    } catch (error) {
      lose(`wrote Go coverage that cannot be read: ${messageOf(error)}`);
    }
    try {
      if (copyTo) cpSync(folder, copyTo, { recursive: true });
    } catch (error) {
      this.#gaps.add(`the Go coverage of ${controller} cannot be copied to its GOCOVERDIR: ${messageOf(error)}`);
    }
  }
}

const adviceFor = (end = "") =>
  /SIGTERM|143/.test(end) ? "; Go writes its counts only if the program handles SIGTERM, and then exits" : "";
