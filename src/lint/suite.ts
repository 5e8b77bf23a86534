// Loads a suite as a run would, and runs none of it.

import type { RunConfig } from "../config/run-config.ts";
import { newNamespaceName } from "../engine/namespace-names.ts";
import type { CaseEntry } from "../plan/plan.ts";
import type { Ui } from "../report/reporter.ts";
import { loadRun } from "../runner/load.ts";
import { UserError } from "../util/errors.ts";
import type { Findings } from "./findings.ts";

export async function inspectSuite(config: RunConfig, findings: Findings, tell: Ui["tell"]) {
  const { warn } = findings;
  for (const { message, source, folded } of config.warnings) warn(message, source, { folded });
  const { suite } = await loadRun(config, { warn, ui: { tell } });
  const cases = [];
  for (const entry of await suite.findCases()) {
    const { name, group, directory } = entry;
    cases.push({ name, group, directory, ...(await stepsOf(entry, findings)) });
  }
  return cases;
}

async function stepsOf({ name, namespace, load }: CaseEntry, findings: Findings) {
  try {
    const { steps } = await load(namespace.name ?? newNamespaceName(namespace.prefix, name), findings.warn);
    return { steps: steps.map((step) => ({ name: step.name, assertions: step.assertions })) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    findings.add("error", error.message, error.source);
    return { steps: [], error: { ...error.source, message: error.message } };
  }
}
