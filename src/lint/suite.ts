// Loads a suite as a run would, and runs none of it.

import type { RunConfig } from "../config/run-config.ts";
import { newNamespaceName } from "../engine/namespace-names.ts";
import type { CaseEntry, CaseObject } from "../plan/plan.ts";
import { defaultKubernetesVersion } from "../process/binaries/catalog.ts";
import type { Ui } from "../report/reporter.ts";
import { loadRun } from "../runner/load.ts";
import { UserError } from "../util/errors.ts";
import type { Findings } from "./findings.ts";
import type { SchemaLint } from "./schemas.ts";

/** `list` leaves out the schemas, which take time to read and say nothing of which cases there are. */
export async function inspectSuite(
  config: RunConfig,
  findings: Findings,
  tell: Ui["tell"],
  { withSchemas = false } = {},
) {
  const { warn } = findings;
  for (const { message, source, folded } of config.warnings) warn(message, source, { folded });
  const { suite } = await loadRun(config, { warn, ui: { tell }, isInspecting: true });
  const setup = suite.setup.flatMap((operation): CaseObject | [] =>
    operation.type === "apply" && operation.sourceOf
      ? { value: operation.object, sourceOf: operation.sourceOf, use: "write" }
      : [],
  );
  const schemas = withSchemas ? await schemasFor(config, setup, findings) : undefined;
  await schemas?.check(setup, ".");
  const cases = [];
  for (const entry of await suite.findCases()) {
    const { name, group, directory } = entry;
    cases.push({ name, group, directory, ...(await stepsOf(entry, findings, schemas)) });
  }
  return cases;
}

async function schemasFor({ sources, cluster }: RunConfig, setup: CaseObject[], findings: Findings) {
  const { SchemaLint } = await import("./schemas.ts");
  const fields = sources.find((source) => source.type === "kuttl")?.fields;
  const crds = setup.map(({ value }) => value);
  const isOurs = cluster.type === "local" || cluster.type === "control-plane";
  const kubernetesVersion = isOurs ? (cluster.kubernetesVersion ?? defaultKubernetesVersion) : undefined;
  return new SchemaLint({ crds, hasCrdDir: !!fields?.crdDir, kubernetesVersion }, findings);
}

async function stepsOf({ name, namespace, directory, load }: CaseEntry, findings: Findings, schemas?: SchemaLint) {
  try {
    const { steps, objects = [] } = await load(
      namespace.name ?? newNamespaceName(namespace.prefix, name),
      findings.warn,
    );
    await schemas?.check(
      objects,
      directory,
      steps.flatMap(({ faults = [] }) => faults),
    );
    return { steps: steps.map((step) => ({ name: step.name, assertions: step.assertions })) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    findings.add("error", error.message, error.source);
    return { steps: [], error: { ...error.source, message: error.message } };
  }
}
