// Which of the machine's processes belong to which container, and how much memory they hold.
import { readdirSync, readFileSync } from "node:fs";
import { getOrInsert } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";

const read = (pid: number | string, file: string) =>
  attempt(() => readFileSync(`/proc/${pid}/${file}`, "latin1")) ?? "";

/** The kubelet mounts a file of this folder into every container, for its termination message. */
const ownFolder = /\/kubelet\/pods\/([\w-]+)\/containers\/([\w-]+)\/\w+ (?!\/.*\/kubelet\/pods\/)/;

export class ContainerProcesses {
  /** `POD_UID/CONTAINER`, or nothing for a process of no container. */
  readonly #containers = new Map<number, string | undefined>();

  /** The pids of each container, by `POD_UID/CONTAINER`. Other clusters' are among them. */
  scan(): Map<string, number[]> {
    const pids = new Set(readdirSync("/proc").flatMap((name) => Number(name) || []));
    for (const pid of this.#containers.keys()) if (!pids.has(pid)) this.#containers.delete(pid);
    const found = new Map<string, number[]>();
    for (const pid of pids) {
      // runc becomes the container's program under the same pid, and its own memory is not the container's.
      if (!this.#containers.has(pid) && !read(pid, "comm").startsWith("runc")) {
        this.#containers.set(pid, ownFolder.exec(read(pid, "mountinfo"))?.slice(1).join("/"));
      }
      const container = this.#containers.get(pid);
      if (container) getOrInsert(found, container, () => []).push(pid);
    }
    return found;
  }
}

function bytesIn(pids: number[], file: string, fields: RegExp): number {
  const amounts = pids.flatMap((pid) => [...read(pid, file).matchAll(fields)]);
  return amounts.reduce((sum, [, kilobytes]) => sum + Number(kilobytes) * 1024, 0);
}

/** Quick to read, but it counts a page once for each process that shares it. */
export const memoryAtMost = (pids: number[]) => bytesIn(pids, "status", /^Rss(?:Anon|Shmem):\s*(\d+)/gm);

/** What a cgroup could not reclaim. */
export const memoryOf = (pids: number[]) => bytesIn(pids, "smaps_rollup", /^Pss_(?:Anon|Shmem):\s*(\d+)/gm);

/** After the host's pid comes that in the owner's namespace, and then that in the node's. */
export const pidInNode = (pid: number): string | undefined =>
  /^NSpid:\s+\d+\s+\d+\s+(\d+)/m.exec(read(pid, "status"))?.[1];
