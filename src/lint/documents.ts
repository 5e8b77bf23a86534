// Reads and compiles documents as `run` would, without a cluster.

import type { Module } from "../checks/rego/module.ts";
import { Program } from "../checks/rego/program.ts";
import { Failure } from "../data/problem.ts";
import { checksOf, readParts } from "../formats/rego/document.ts";
import { Fixtures } from "../formats/rego/fixtures.ts";
import { readModule, readPolicies } from "../formats/rego/policies.ts";
import type { FindOptions } from "../process/binaries/find.ts";
import { findBinaries } from "../process/binaries/find.ts";
import type { DocumentOptions } from "../suites/source.ts";
import { UserError, type Warn } from "../util/errors.ts";

export type LintOptions = Pick<DocumentOptions, "fixtures" | "policies"> & FindOptions;

export interface Report {
  warn: Warn;
  error(error: UserError): void;
}

const isStepFile = (file: string) => file.endsWith(".rego");

export async function lintDocuments(files: string[], options: LintOptions, report: Report): Promise<void> {
  const { warn } = report;
  const tell = (error: unknown) => {
    if (error instanceof UserError) return report.error(error);
    if (!(error instanceof Failure)) throw error;
    for (const { message, notes = [], source } of error.problems) {
      report.error(new UserError([message, ...notes].join("\n"), source));
    }
  };
  // Not a finding: without opa nothing is known of the documents.
  const { opa } = await findBinaries(["opa"], options);
  const compile = (policies: Module[], checks: Module[]) => Program.vet({ opa, policies, checks });
  try {
    const fixtures = new Fixtures(options.fixtures ?? [], warn);
    const policies = readPolicies(options.policies ?? []);
    if (policies.length > 0) await compile(policies, []);
    const lint = async (file: string) => {
      if (isStepFile(file)) return compile(policies, [readModule(file)]);
      const { parts, problems } = readParts(file, fixtures, warn);
      tell(new Failure(...problems));
      await compile(policies, checksOf(parts));
    };
    for (const file of files) await lint(file).catch(tell);
  } catch (error) {
    tell(error);
  }
}
