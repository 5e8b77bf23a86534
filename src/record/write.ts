// A record is a folder with events.jsonl in it: one event a line, written as it happens.

import { randomBytes } from "node:crypto";
import {
  closeSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { StringDecoder } from "node:string_decoder";
import { parseJson, stringifyJson } from "../data/json.ts";
import { reasonOf, UserError } from "../util/errors.ts";
import { stateDirectory } from "../util/state.ts";
import type { RunEvent } from "./events.ts";

export const eventsFile = "events.jsonl";
export const runsDirectory = join(stateDirectory, "runs");

const runsKept = 20;
const runName = /^\d{8}T\d{9}Z-[0-9a-f]{4}$/;

export class RecordWriter {
  readonly directory: string;
  #file: number;
  #isWhole = true;

  /** Without a folder, makes a new one among the latest runs. */
  constructor(directory?: string) {
    const time = new Date().toISOString().replace(/[-:.]/g, "");
    this.directory = directory ?? join(runsDirectory, `${time}-${randomBytes(2).toString("hex")}`);
    try {
      mkdirSync(this.directory, { recursive: true });
      if (directory === undefined) tidyRuns();
      else requireOwn(directory);
      this.#file = openSync(join(this.directory, eventsFile), "w");
    } catch (error) {
      throw new UserError(`cannot write the run's record in ${this.directory}: ${reasonOf(error)}`);
    }
  }

  /** False once an event could not be written, or the record had to be deleted. */
  get isWhole(): boolean {
    return this.#isWhole;
  }

  write(event: RunEvent): void {
    if (!this.#isWhole) return;
    try {
      writeFileSync(this.#file, `${serialize(event)}\n`);
    } catch (error) {
      this.#isWhole = false;
      throw new UserError(`cannot write the run's record in ${this.directory}: ${reasonOf(error)}`);
    }
  }

  /** Passes every event so far through `hide`. A record that needs this and cannot be rewritten is deleted. */
  mask(hide: (event: RunEvent) => RunEvent): void {
    const path = join(this.directory, eventsFile);
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return;
    const hideIn = (line: string) => serialize(hide(parseJson(line) as unknown as RunEvent));
    try {
      this.#rewrite(path, hideIn);
    } catch (error) {
      // After a failed write the last line is cut short, and cannot be checked.
      if (this.#isWhole && !hasLine(path, (line) => hideIn(line) !== line)) return;
      this.#isWhole = false;
      rmSync(path, { force: true });
      throw new UserError(`the run's record in ${this.directory} is deleted: cannot mask it: ${reasonOf(error)}`);
    }
  }

  /** A reader sees the old file or the new, and never a part. */
  #rewrite(path: string, change: (line: string) => string): void {
    const draft = `${path}.${randomBytes(4).toString("hex")}`;
    const file = openSync(draft, "wx");
    try {
      for (const lines of readLines(path)) writeFileSync(file, lines.map((line) => `${change(line)}\n`).join(""));
      renameSync(draft, path);
    } catch (error) {
      closeSync(file);
      rmSync(draft, { force: true });
      throw error;
    }
    closeSync(this.#file);
    this.#file = file;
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

/** The whole lines of a file, some at a time. */
function* readLines(path: string): Generator<string[]> {
  const file = openSync(path, "r");
  const [buffer, decoder] = [Buffer.allocUnsafe(2 ** 20), new StringDecoder()];
  try {
    let rest = "";
    for (let length = readSync(file, buffer); length > 0; length = readSync(file, buffer)) {
      const lines = (rest + decoder.write(buffer.subarray(0, length))).split("\n");
      rest = lines.pop() ?? "";
      yield lines;
    }
  } finally {
    closeSync(file);
  }
}

function hasLine(path: string, test: (line: string) => boolean): boolean {
  for (const lines of readLines(path)) if (lines.some(test)) return true;
  return false;
}

/** A folder that the user names may hold other files. Only those of an earlier record are ours to replace. */
function requireOwn(directory: string): void {
  const path = join(directory, eventsFile);
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile() && !statSync(path, { throwIfNoEntry: false })?.isFile()) return;
  const [[first = ""] = []] = stats ? readLines(path) : [];
  if (/^\{"at":[\d.]+,"type":"run-started"/.test(first)) return;
  const isOurs = (name: string) => /^(events\.jsonl|controller-.*\.log|monitors|pods)$/.test(name);
  const foreign = readdirSync(directory).find((name) => isOurs(name) && statSync(join(directory, name)).size > 0);
  if (foreign) throw new Error(`${foreign} there is not from an earlier record; name another folder`);
}

// Only objects can hold 64-bit integers, which need the slower serialiser.
function serialize(event: RunEvent): string {
  return "objects" in event ? stringifyJson(event) : JSON.stringify(event);
}

function tidyRuns(): void {
  writeFileSync(join(runsDirectory, ".gitignore"), "*\n");
  for (const old of keptRuns().slice(0, -runsKept)) rmSync(old, { recursive: true, force: true });
}

export type EventSink = Pick<RecordWriter, "directory" | "isWhole" | "write" | "mask" | "close">;

/** Keeps no events. Other files of the run still go into the folder. */
export const discarding = (directory: string): EventSink => ({
  directory,
  isWhole: true,
  write() {},
  mask() {},
  close() {},
});
