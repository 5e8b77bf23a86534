// Reads and compiles documents as `run` would, without a cluster.

import { dirname } from "node:path";
import type { Module } from "../checks/rego/module.ts";
import { blankedCode } from "../checks/rego/module.ts";
import { Program } from "../checks/rego/program.ts";
import type { SuiteOverrides } from "../config/overrides.ts";
import { Failure } from "../data/problem.ts";
import { checksOf, type Part, readParts } from "../formats/rego/document.ts";
import { Fixtures } from "../formats/rego/fixtures.ts";
import { readModule, readPolicies } from "../formats/rego/policies.ts";
import type { CaseObject } from "../plan/plan.ts";
import type { FindOptions } from "../process/binaries/find.ts";
import { findBinaries } from "../process/binaries/find.ts";
import { readCrds } from "../suites/project-crds.ts";
import type { DocumentOptions } from "../suites/source.ts";
import { UserError } from "../util/errors.ts";
import type { Findings } from "./findings.ts";
import { SchemaLint } from "./schemas.ts";

export type LintOptions = Pick<DocumentOptions, "fixtures" | "policies"> &
  Pick<SuiteOverrides, "crdDir" | "manifestDirs"> &
  FindOptions;

const isStepFile = (file: string) => file.endsWith(".rego");

function objectOf(part: Part): CaseObject | [] {
  if (part.type === "rego") return [];
  const { type, object, sourceOf, check } = part;
  // A check can learn of a refusal only from input.error, or from all of the input.
  const mayBeRefused = check && /\binput\b(?!\.(latest|target)\b)/.test(blankedCode(check));
  return { value: object, sourceOf, use: type === "delete" ? "name" : "write", mayBeRefused };
}

export async function lintDocuments(files: string[], options: LintOptions, findings: Findings): Promise<void> {
  const { warn } = findings;
  const tell = (error: unknown) => {
    if (error instanceof UserError) return findings.add("error", error.message, error.source);
    if (!(error instanceof Failure)) throw error;
    for (const { message, notes = [], source } of error.problems) {
      findings.add("error", [message, ...notes].join("\n"), source);
    }
  };
  // Not a finding: without opa nothing is known of the documents.
  const { opa } = await findBinaries(["opa"], options);
  const compile = (policies: Module[], checks: Module[]) => Program.vet({ opa, policies, checks });
  try {
    const fixtures = new Fixtures(options.fixtures ?? [], warn);
    const policies = readPolicies(options.policies ?? []);
    if (policies.length > 0) await compile(policies, []);
    const { crdDir, manifestDirs = [] } = options;
    const crds = await Promise.all([crdDir ?? [], manifestDirs].flat().map((path) => readCrds(path, warn)));
    const schemas = new SchemaLint({ crds: crds.flat(), hasCrdDir: !!crdDir }, findings);
    const lint = async (file: string) => {
      if (isStepFile(file)) return compile(policies, [readModule(file)]);
      const { parts, problems } = readParts(file, fixtures, warn);
      tell(new Failure(...problems));
      await schemas.check(parts.flatMap(objectOf), dirname(file));
      await compile(policies, checksOf(parts));
    };
    for (const file of files) await lint(file).catch(tell);
  } catch (error) {
    tell(error);
  }
}
