// The commands `assert` and `errors`, as a suite of one step in a namespace that is left alone.
import { noneMatch, someMatch } from "../../checks/match.ts";
import { UserError } from "../../data/errors.ts";
import type { Check } from "../../plan/checks.ts";
import type { Case, Suite } from "../../plan/plan.ts";
import { type Reader, readLocation } from "./documents.ts";
import { toExpectation } from "./objects.ts";

export interface OneOff {
  role: "assert" | "errors";
  locations: string[];
  namespace: string;
  timeoutMs: number;
}

export async function loadOneOff({ role, locations, namespace, timeoutMs }: OneOff, reader: Reader): Promise<Suite> {
  const checks: Check[] = [];
  for (const location of locations) {
    for (const manifest of await readLocation(location, ".", reader)) {
      checks.push((role === "assert" ? someMatch : noneMatch)(toExpectation(manifest, reader.warn)));
    }
  }
  if (checks.length === 0) throw new UserError("there is nothing to check: the files hold no objects");
  const plan: Case = {
    clusters: [],
    steps: [
      {
        name: role,
        assertions: checks.length,
        try: [{ type: "wait", checks, collectors: [], timeoutMs, onFailure: "stop" }],
      },
    ],
    timeoutMs,
    cleanUp: false,
    showEvents: false,
  };
  const entry = { name: role, group: role, directory: ".", namespace: { name: namespace, prefix: "" } };
  return { name: "", parallel: 1, setup: [], findCases: async () => [{ ...entry, load: async () => plan }] };
}
