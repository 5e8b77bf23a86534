import type { Emit } from "../record/events.ts";
import { now } from "../util/clock.ts";

/** Puts a part of the start-up on the timeline. */
export async function inPhase<T>({ emit }: { emit: Emit }, message: string, work: () => Promise<T>): Promise<T> {
  const from = now();
  let level: "info" | "error" = "error";
  try {
    const result = await work();
    level = "info";
    return result;
  } finally {
    emit({ type: "interval", lane: "start-up", subject: "phases", from, to: now(), level, message });
  }
}
