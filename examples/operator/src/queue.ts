import { setTimeout as sleep } from "node:timers/promises";

/** Runs `work` for a key, never twice at once. Changes that come meanwhile earn one more run, as does a failure. */
export function createQueue(work: (key: string) => Promise<void>): (key: string) => void {
  const wanted = new Set<string>();
  const running = new Set<string>();

  async function drain(key: string): Promise<void> {
    running.add(key);
    for (let delayMs = 50; wanted.delete(key); ) {
      try {
        await work(key);
      } catch (error) {
        console.error(`${key}: will try again: ${String(error).replaceAll("\n", " ").slice(0, 300)}`);
        wanted.add(key);
        await sleep(delayMs);
        delayMs = Math.min(delayMs * 2, 10_000);
      }
    }
    running.delete(key);
  }

  return (key) => {
    wanted.add(key);
    if (!running.has(key)) void drain(key);
  };
}
