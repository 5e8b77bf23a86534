// A lock between processes that cannot go stale. Each contender writes a ticket file with its pid, and holds the lock
// if no other live process has a ticket.
import { randomBytes } from "node:crypto";
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { birthOf, isAlive } from "../process/identity.ts";
import { sleep } from "../util/time.ts";

export interface LockOptions {
  /** Called once, if another holds the lock. */
  onWait?(pid: number): void;
  signal?: AbortSignal;
}

function findOtherHolder(folder: string, own: string): number | undefined {
  for (const file of readdirSync(folder)) {
    const [, pid, birth] = /^lock_(\d+)_(.+)_\w+$/.exec(file) ?? [];
    if (file === own || birth === undefined) continue;
    if (isAlive({ pid: Number(pid), birth })) return Number(pid);
    rmSync(join(folder, file), { force: true });
  }
  return undefined;
}

export async function withLock<T>(folder: string, options: LockOptions, work: () => Promise<T>): Promise<T> {
  const ticket = `lock_${process.pid}_${birthOf(process.pid)}_${randomBytes(4).toString("hex")}`;
  for (let attempt = 1; ; attempt++) {
    writeFileSync(join(folder, ticket), "");
    try {
      const holder = findOtherHolder(folder, ticket);
      if (holder === undefined) return await work();
      // The first attempts may collide with another contender that also backs off.
      if (attempt === 3) options.onWait?.(holder);
    } finally {
      rmSync(join(folder, ticket), { force: true });
    }
    await sleep(20 + Math.random() * 80, options.signal);
  }
}
