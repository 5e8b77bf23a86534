import type { JsonMap } from "../data/json.ts";

/** The controllers that run beside the cases. */
export interface Operators {
  /** Sees each object of the suite's set-up. Gives what to apply, or nothing if `start` will apply it. */
  intercept(manifest: JsonMap): Promise<JsonMap | undefined>;
  /** Follows the set-up, and resolves when all are ready. */
  start(): Promise<void>;
  /**
   * Ends one, or all, and resolves when they are ready again, with the same ports, certificates and logs. `crash` sends
   * SIGKILL before this returns. Their webhooks stay installed, as in a cluster. A failed start ends the run.
   * With `mutesEnd`, what they print as they stop is not judged, as at the end of a run.
   */
  restart(options?: { name?: string; crash?: boolean; mutesEnd?: boolean }): Promise<void>;
  /** The latest lines that each has printed since then: by default 1,000. `isWhole` says that there were no more. */
  logsSince(at: number, most?: number): { name: string; lines: string[]; isWhole: boolean }[];
  /** Follows all cleanup. Safe after a failed start, or none. */
  stop(): Promise<void>;
}
