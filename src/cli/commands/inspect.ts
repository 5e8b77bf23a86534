// `lint` and `list`: load a suite as `test` would, and run none of it.
import { statSync } from "node:fs";
import { newNamespaceName } from "../../engine/namespace-names.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { Screen } from "../../report/screen.ts";
import { oneLine } from "../../report/text.ts";
import { UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { exitCodes } from "../exit.ts";
import { Findings } from "../findings.ts";
import type { InspectFlags } from "../flags.ts";
import { inspectFiles } from "../lint-files.ts";
import { suitesFrom } from "../suites.ts";

async function inspect(directories: string[], flags: InspectFlags) {
  const findings = new Findings();
  const suite = await (await suitesFrom(directories, flags, findings.warn)).load(findings);
  const cases = [];
  for (const entry of await suite.findCases()) {
    const { name, group, directory } = entry;
    cases.push({ name, group, directory, ...(await stepsOf(entry, findings)) });
  }
  return { cases, findings, code: findings.all("error").length > 0 ? exitCodes.failed : exitCodes.passed };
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

export async function lint(paths: string[], flags: InspectFlags): Promise<number> {
  const areFiles = paths.length > 0 && paths.every((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  const { cases, findings, code } = await (areFiles ? inspectFiles(paths, flags) : inspect(paths, flags));
  const [errors, warnings] = [findings.all("error"), findings.all("warning")];
  if (flags.json) {
    console.log(JSON.stringify({ cases: cases.length, findings: findings.all() }, null, 2));
  } else {
    const screen = new Screen(process.stdout);
    findings.print(screen, findings.all());
    screen.print([
      `${count(cases.length, "case")}: ${count(errors.length, "error")}, ${count(warnings.length, "warning")}`,
    ]);
  }
  return code;
}

export async function list(directories: string[], flags: InspectFlags): Promise<number> {
  const { cases, findings, code } = await inspect(directories, flags);
  if (flags.json) {
    console.log(JSON.stringify(cases, null, 2));
  } else {
    const inOneFolder = cases.every(({ group }) => group === cases[0]?.group);
    const labels = cases.map(({ name, group }) => (inOneFolder ? name : `${group.replace(/\/+$/, "")}/${name}`));
    new Screen(process.stdout).print(labels.map(oneLine));
  }
  findings.print(new Screen(process.stderr), findings.all("error"));
  return code;
}
