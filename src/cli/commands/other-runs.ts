// `assert`, `errors`, `run` and `monitor`. Each keeps the exit codes of the tool that it stands in for.

import { documentsConfig, monitorConfig, plainConfig } from "../../config/other-runs.ts";
import { run } from "../../runner/run.ts";
import { UserError } from "../../util/errors.ts";
import { rerunOf } from "../arguments.ts";
import { execute } from "../execute.ts";
import { exitCodeForSignal, exitCodes, printError } from "../exit.ts";
import type { Input } from "../flags/flag.ts";
import type { monitorGroups, oneOffGroups, runGroups } from "../flags/groups.ts";

// kuttl's words, which scripts look for.
const success = { assert: "assert is valid", errors: "error assert is valid" };

export async function oneOff(role: "assert" | "errors", input: Input<typeof oneOffGroups>): Promise<number> {
  const { operands: locations, access, output, given } = input;
  const { namespace = "default", timeout = 5 } = input.own;
  const source = { type: "one-off", role, locations, namespace, timeout } as const;
  const { code } = await execute(await plainConfig({ access, output, rerun: rerunOf(role, given) }, source), run);
  if (code === exitCodes.passed) console.log(success[role]);
  return code === exitCodes.failed ? exitCodes.oneOffFailed : code;
}

// integration-tester exits with this for no files or a bad format, and with 1 for all else that goes wrong.
const usageCode = 65;

export async function runDocuments(input: Input<typeof runGroups>): Promise<number> {
  const { operands: files, documents, steps: shown, given, ...overrides } = input;
  const { format = "tree" } = shown;
  if (files.length === 0 || (format !== "tree" && format !== "tap" && format !== "summary")) {
    const wrongFormat = `there is no format "${format}"; the formats are tree, tap, summary`;
    printError(new UserError(files.length === 0 ? "no test files; name the documents to run" : wrongFormat));
    return usageCode;
  }
  const { StepOutput } = await import("../../report/documents/output.ts");
  const showsSteps = format === "tap" || (format === "tree" && !input.output.quiet);
  const steps = showsSteps ? new StepOutput(format, process.stdout, process.stderr) : undefined;
  // The progress lines are drawn over and over, which would erase the steps between them.
  const extras = steps && {
    reporters: [steps],
    terminal: { output: steps.aside, quiet: true, verbose: false, hidesProgress: true },
  };
  const config = await documentsConfig(files, documents, { ...overrides, rerun: rerunOf("run", given) });
  const { code } = await execute(config, run, extras);
  return code === exitCodes.couldNotRun ? exitCodes.failed : code;
}

export async function monitor({ operands, given: _given, ...overrides }: Input<typeof monitorGroups>): Promise<number> {
  // Standard output is the command's alone, since another program may be reading it.
  const terminal = { output: process.stderr, hidesProgress: true };
  const { code, status, exit } = await execute(await monitorConfig(operands, overrides), run, { terminal });
  if (status === "interrupted" || status === "error") return code;
  if (!exit) return exitCodes.couldNotRun;
  return exit.signal ? exitCodeForSignal(exit.signal) : exit.code || code;
}
