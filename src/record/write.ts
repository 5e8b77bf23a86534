// A record is a folder with events.jsonl in it: one event a line, written as it happens.
import { randomBytes } from "node:crypto";
import { closeSync, mkdirSync, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { reasonOf, UserError } from "../data/errors.ts";
import { stringifyJson } from "../data/json.ts";
import { stateDirectory } from "../data/state.ts";
import type { RunEvent } from "./events.ts";

export const eventsFile = "events.jsonl";
export const runsDirectory = join(stateDirectory, "runs");

const runsKept = 20;
const runName = /^\d{8}T\d{9}Z-[0-9a-f]{4}$/;

export class RecordWriter {
  readonly directory: string;
  readonly #file: number;

  /** Without a folder, makes a new one among the latest runs. */
  constructor(directory?: string) {
    const time = new Date().toISOString().replace(/[-:.]/g, "");
    this.directory = directory ?? join(runsDirectory, `${time}-${randomBytes(2).toString("hex")}`);
    try {
      mkdirSync(this.directory, { recursive: true });
      if (directory === undefined) tidyRuns();
      this.#file = openSync(join(this.directory, eventsFile), "w");
    } catch (error) {
      throw new UserError(`cannot write the run's record in ${this.directory}: ${reasonOf(error)}`);
    }
  }

  write(event: RunEvent): void {
    try {
      writeFileSync(this.#file, `${serialize(event)}\n`);
    } catch (error) {
      throw new UserError(`cannot write the run's record in ${this.directory}: ${reasonOf(error)}`);
    }
  }

  close(): void {
    closeSync(this.#file);
  }
}

/** The folders of the runs that are kept, oldest first. */
export function keptRuns(): string[] {
  return readdirSync(runsDirectory)
    .filter((name) => runName.test(name))
    .sort()
    .map((name) => join(runsDirectory, name));
}

// Only objects can hold 64-bit integers, which take the slower way.
function serialize(event: RunEvent): string {
  return "objects" in event ? stringifyJson(event) : JSON.stringify(event);
}

function tidyRuns(): void {
  writeFileSync(join(runsDirectory, ".gitignore"), "*\n");
  for (const old of keptRuns().slice(0, -runsKept)) rmSync(old, { recursive: true, force: true });
}
