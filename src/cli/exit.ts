import { constants } from "node:os";
import { basename } from "node:path";
import { problemsOf } from "../data/problem.ts";
import { formatProblem, inFull } from "../report/problems.ts";
import { defuse } from "../report/screen.ts";

/** Linked under kuttl's name, we keep its exit codes for the scripts that test them. */
export const standsInForKuttl = basename(process.argv[1] ?? "") === "kubectl-kuttl";

/** Chainsaw exits with 1 whatever went wrong. */
export const standsInForChainsaw = basename(process.argv[1] ?? "") === "chainsaw";

export const exitCodes = {
  passed: 0,
  failed: 1,
  /** Bad flags or a bad config file. */
  usage: standsInForKuttl ? 255 : standsInForChainsaw ? 1 : 2,
  couldNotRun: standsInForKuttl || standsInForChainsaw ? 1 : 2,
  oneOffFailed: standsInForKuttl ? 255 : 1,
};

export function exitCodeForSignal(signal: NodeJS.Signals): number {
  return standsInForKuttl && signal === "SIGINT" ? 255 : 128 + constants.signals[signal];
}

export function printError(error: unknown): void {
  for (const problem of problemsOf(error))
    process.stderr.write(defuse(`error: ${formatProblem(problem, inFull).join("\n")}\n`));
}
