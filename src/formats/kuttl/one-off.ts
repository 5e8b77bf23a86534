// The commands `assert` and `errors`, as a case of one step in a namespace that is left alone.

import type { Case } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import type { Reader } from "../common/files.ts";
import { readLocation } from "./documents.ts";
import type { Settings } from "./settings.ts";
import { addListed, emptyStep } from "./step-contents.ts";
import { toWait } from "./wait.ts";

export interface OneOff {
  role: "assert" | "errors";
  locations: string[];
  namespace: string;
  timeout: number;
}

export async function loadOneOff(
  { role, locations, namespace, timeout }: OneOff,
  { warn, signal }: Reader,
): Promise<Case> {
  const fields = { timeouts: { assert: Math.max(timeout, 0) } };
  const settings: Settings = { fields, at: () => undefined, runLabels: new Map(), templateVars: {} };
  const reader = { settings, directory: ".", namespace, files: [], warn, signal };
  const contents = emptyStep();
  for (const location of locations) {
    for (const manifest of await readLocation(location, ".", reader)) addListed(manifest, role, contents, reader);
  }
  for (const { fields, at } of contents.testAsserts) {
    const field = (["survives", "replaced"] as const).find((name) => fields[name]);
    if (field) throw new UserError(`${field} compares with the start of a step, so it needs a case`, at(field));
  }
  const wait = await toWait("NN", contents, reader);
  if (wait.checks.length === 0) throw new UserError("there is nothing to check: the files hold no objects");
  return {
    clusters: [],
    steps: [{ name: role, assertions: wait.checks.length, try: [wait] }],
    timeoutMs: wait.timeoutMs,
    cleanup: { when: "none", timeoutMs: 0 },
    showEvents: false,
  };
}
