// Each limit is the most specific one that is set: the step's, the suite's, then the suite's plain `timeout`.
import type { StepFields, SuiteFields } from "./schema.ts";
import { toMs } from "./schema-parts.ts";

export type Limited = "apply" | "command" | "delete" | "assert" | "cleanup";

export function defaultTimeout({ timeout = 0, strict }: SuiteFields): number {
  return (timeout > 0 ? timeout : strict ? 300 : 30) * 1000;
}

export function explicitTimeout(what: Limited, suite: SuiteFields, step?: StepFields): number | undefined {
  return toMs((what === "cleanup" ? undefined : step?.timeouts?.[what]) ?? suite.timeouts?.[what]);
}

export function timeoutFor(what: Limited, suite: SuiteFields, step?: StepFields): number {
  const isUnlimited = what === "command" && (suite.timeout ?? 0) < 0;
  return explicitTimeout(what, suite, step) ?? (isUnlimited ? Infinity : defaultTimeout(suite));
}
