// `run`: YAML+Rego documents as a suite.

import { join } from "node:path";
import { Program } from "../checks/rego/program.ts";
import { Fixtures } from "../formats/rego/fixtures.ts";
import { parseParams } from "../formats/rego/params.ts";
import { readPolicies } from "../formats/rego/policies.ts";
import { toDocumentEntry } from "../formats/rego/suite.ts";
import type { Suite } from "../plan/plan.ts";
import { sensitiveName } from "../record/secret-forms.ts";
import { UserError } from "../util/errors.ts";
import type { DocumentsSource, LoadContext } from "./source.ts";

export async function loadDocuments(source: DocumentsSource, context: LoadContext): Promise<Suite> {
  const { files, params: pairs = [], watch = [], trace = [], checkTimeoutMs = 30_000, preserve, dryRun } = source;
  const { warn, signal } = context;
  for (const pair of pairs)
    if (sensitiveName.test(pair.split("=", 1)[0] ?? "")) context.addSecret(pair.slice(pair.indexOf("=") + 1));
  for (const what of trace.filter((one) => one !== "rego")) warn(`--trace ${what} is ignored; it can only trace rego`);
  const params = parseParams(pairs);
  if ("run-id" in params) throw new UserError("each document gets its own run-id; give the --param another key");
  const fixtures = new Fixtures(source.fixtures ?? [], warn);
  const policies = readPolicies(source.policies ?? []);
  const opa = await context.findOpa();
  // The policies are compiled first, so that a mistake in one is reported once, before any cluster is started.
  if (policies.length > 0) await Program.vet({ opa, policies, checks: [] }, signal);
  const settings = { opa, fixtures, policies, params, watch, checkTimeoutMs, preserve, dryRun };
  const entries = files.map((file) => ({
    ...toDocumentEntry(file, { ...settings, trace: trace.includes("rego") }),
    rerun: context.rerun([join(file)]),
  }));
  return { setup: [], findCases: async () => entries };
}
