// Each limit is the most specific one that is set: the step's, the suite's, then the suite's plain `timeout`.

import { toMs } from "../common/schema-parts.ts";
import type { StepFields, SuiteFields } from "./schema.ts";

type OfStep = "apply" | "command" | "delete" | "assert";
export type TimeoutKind = OfStep | "setupWrite" | "setupCommand" | "cleanup" | "cleanupCommand";

// A suite's `timeout` is chosen for its assertions, so set-up and cleanup get at least these. Set-up builds images.
const minMs = { setupWrite: 30_000, setupCommand: 3_600_000, cleanup: 60_000, cleanupCommand: 60_000 };

export function defaultTimeout({ timeout = 0, strict }: SuiteFields): number {
  return (timeout > 0 ? timeout : strict ? 300 : 30) * 1000;
}

export function explicitTimeout(what: TimeoutKind, suite: SuiteFields, step?: StepFields): number | undefined {
  const { timeouts = {} } = suite;
  switch (what) {
    case "setupWrite":
      return toMs(timeouts.setup ?? timeouts.apply);
    case "setupCommand":
      return toMs(timeouts.setup ?? timeouts.command);
    case "cleanup":
      return toMs(timeouts.cleanup);
    case "cleanupCommand":
      return toMs(step?.timeouts?.command ?? timeouts.command ?? timeouts.cleanup);
    default:
      return toMs(step?.timeouts?.[what] ?? timeouts[what]);
  }
}

export function timeoutFor(what: TimeoutKind, suite: SuiteFields, step?: StepFields): number {
  const isUnlimited = /command$/i.test(what) && (suite.timeout ?? 0) < 0;
  const floor = what in minMs ? minMs[what as keyof typeof minMs] : 0;
  return explicitTimeout(what, suite, step) ?? (isUnlimited ? Infinity : Math.max(defaultTimeout(suite), floor));
}
