// How the engine has faults injected into a controller, without knowing of the proxy.
import type { Fault } from "./faults.ts";

/** What a fault needs to know of its step. */
export interface FaultContext {
  namespace: string;
  /** Whether an object is the case's business. */
  covers(object: { namespace?: string; name?: string }): boolean;
  /** The cluster's resourceVersion at the moment that a rewind goes back to, if that has come. */
  versionAt(moment: Extract<Fault, { do: "rewind" }>["to"]): string | undefined;
  /** Called once. `text` says what was done. */
  onFired(text: string): void;
}

export interface ArmedFault {
  /** Follows the step's writes, and waits until the fault has run its course. Returns early if it cannot fire. */
  finish(signal: AbortSignal): Promise<void>;
  /** For one that has not fired: the reason, and then any details. */
  whyUnfired(): string[];
  /** May be called more than once. */
  lift(): void;
}

/** One controller. */
export interface FaultTarget {
  name: string;
  arm(fault: Fault, context: FaultContext): ArmedFault;
  /** When a fault last had it down, by `now()`. */
  downUntil(): number;
  /** Waits for any restart that a fault has begun. */
  untilReady(signal: AbortSignal): Promise<void>;
  /** Also waits until its watches are open again. */
  untilBack(signal: AbortSignal): Promise<void>;
  /** What `untilBack` is waiting for. */
  whyNotBack(): string;
  /** Restarts it if it has had to list again, since client-go waits twice as long before each further list. */
  resetBackoff(signal: AbortSignal): Promise<void>;
}
