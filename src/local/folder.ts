import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { describeFailure, run } from "../process/child.ts";
import { privateDirectory, reaper, undoIfAbandoned } from "../process/reaper.ts";
import { UserError } from "../util/errors.ts";

/** Where a cluster's keys, data and logs live. Only this user can enter it, and it ends with the run unless released. */
export class ClusterFolder {
  readonly path: string;
  release = () => {};
  #removal?: string[];

  constructor(name: string, mayOutlive = false, parent = tmpdir()) {
    reaper();
    this.path = mayOutlive ? mkdtempSync(join(resolve(parent), `seatrial-kept-${name}-`)) : privateDirectory(name);
    if (mayOutlive) this.release = undoIfAbandoned(this.removal);
  }

  /** A command that removes it. */
  get removal(): string[] {
    return this.#removal ?? ["rm", "-rf", this.path];
  }

  /** For a folder that will hold files of other ids than the user's. */
  removeWith(command: string[]): void {
    this.release();
    this.#removal = command;
    this.release = undoIfAbandoned(command);
  }

  async remove(): Promise<void> {
    if (this.#removal) await runRemoval(this.#removal);
    else await rm(this.path, { recursive: true, force: true, maxRetries: 3 });
    this.release();
  }
}

export async function runRemoval([program = "", ...args]: string[]): Promise<void> {
  const result = await run(program, args);
  if (result.code !== 0) throw new UserError(describeFailure("removing the node's files", result));
}
