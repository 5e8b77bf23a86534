// `lint`, `list` and `init`, which need no cluster.

import { statSync } from "node:fs";
import { loadConfig } from "../../config/load.ts";
import { Findings } from "../../lint/findings.ts";
import { inspectSuite } from "../../lint/suite.ts";
import { Screen } from "../../report/screen.ts";
import { count } from "../../util/words.ts";
import { exitCodes } from "../exit.ts";
import type { Input } from "../flags/flag.ts";
import type { lintGroups } from "../flags/groups.ts";
import type { SuiteInput } from "../overrides.ts";
import { overridesOf } from "../overrides.ts";
import { printer } from "../printer.ts";

const codeOf = (findings: Findings) => (findings.all("error").length > 0 ? exitCodes.failed : exitCodes.passed);

export async function lint(input: Input<typeof lintGroups>): Promise<number> {
  const {
    operands: paths,
    documents,
    suite: { crdDir, manifestDirs },
    cluster: { offline },
  } = input;
  const findings = new Findings();
  const areFiles = paths.length > 0 && paths.every((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  if (areFiles)
    await (await import("../../lint/files.ts")).lintFiles(
      paths,
      { ...documents, crdDir, manifestDirs, offline, onProgress: printer.say },
      findings,
    );
  const cases = areFiles
    ? paths
    : await inspectSuite(await loadConfig(overridesOf(input)), findings, printer.say, { withSchemas: true });
  if (input.own.json) console.log(JSON.stringify({ cases: cases.length, findings: findings.all() }, null, 2));
  else {
    const screen = new Screen(process.stdout);
    const [errors, warnings] = (["error", "warning"] as const).map((kind) => count(findings.all(kind).length, kind));
    findings.print(screen, findings.all());
    screen.print([`${count(cases.length, "case")}: ${errors}, ${warnings}`]);
  }
  return codeOf(findings);
}

export async function list(input: SuiteInput & { own: { json?: boolean } }): Promise<number> {
  const findings = new Findings();
  const cases = await inspectSuite(await loadConfig(overridesOf(input)), findings, printer.say);
  const inOneFolder = cases.every(({ group }) => group === cases[0]?.group);
  if (input.own.json) console.log(JSON.stringify(cases, null, 2));
  else printer.print(cases.map(({ name, group }) => (inOneFolder ? name : `${group.replace(/\/+$/, "")}/${name}`)));
  findings.print(new Screen(process.stderr), findings.all("error"));
  return codeOf(findings);
}

export async function init(directory: string, places: { crdDir?: string; samples?: string }): Promise<void> {
  const findings = new Findings();
  const lines = (await import("../../suites/init/init.ts")).init(directory, places, findings.warn);
  findings.print(new Screen(process.stdout), findings.all());
  printer.print(lines);
}
