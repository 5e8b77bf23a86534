import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { privateDirectory, reaper, undoIfAbandoned } from "../process/reaper.ts";

/** Where a cluster's keys, data and logs live. Only this user can enter it, and it ends with the run unless released. */
export interface ClusterFolder {
  path: string;
  release(): void;
  remove(): Promise<void>;
}

export function makeClusterFolder(name: string, mayOutlive = false, parent = tmpdir()): ClusterFolder {
  reaper();
  const path = mayOutlive ? mkdtempSync(join(resolve(parent), `seatrial-kept-${name}-`)) : privateDirectory(name);
  const release = mayOutlive ? undoIfAbandoned(["rm", "-rf", path]) : () => {};
  return {
    path,
    release,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 3 });
      release();
    },
  };
}
