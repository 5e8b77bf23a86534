// Suites that have one case, in a namespace that is left alone.
import type { Case, CaseEntry, Operation, Suite } from "../plan/plan.ts";

export function suiteOfOne(entry: Omit<CaseEntry, "namespace" | "load">, plan: Case, namespace = ""): Suite {
  const only = { ...entry, namespace: { name: namespace, prefix: "" }, load: async () => plan };
  return { setup: [], findCases: async () => [only] };
}

/** A case that is one operation, and creates nothing. */
export function caseOfOne(step: string, operation: Operation): Case {
  return {
    clusters: [],
    skipsSetup: true,
    steps: [{ name: step, assertions: 0, try: [operation] }],
    timeoutMs: Infinity,
    cleanup: { when: "none", timeoutMs: 0 },
    showEvents: false,
  };
}
