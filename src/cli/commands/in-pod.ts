// What the pods of `manifest job` and `manifest sonobuoy` run: unpack the suite, test, and hand in the results.

import { unpackPod } from "../../distribute/in-pod.ts";
import { ShardReporter } from "../../distribute/job/reporter.ts";
import { podVariables } from "../../distribute/pod.ts";
import { isUnderSonobuoy } from "../../distribute/sonobuoy/detect.ts";
import type { Reporter } from "../../report/reporter.ts";
import { orFail, UserError } from "../../util/errors.ts";
import type { Context } from "../command.ts";
import { exitCodes, printError } from "../exit.ts";
import { asSonobuoyPlugin } from "../sonobuoy.ts";

/** The Job retries any exit status but those of a verdict. */
const retryCode = 75;

export async function inPod(args: string[], { runProgram }: Context): Promise<number> {
  const test = async (more: string[], reporters: Reporter[] = []) => {
    const { args: all, directory, ...host } = unpackPod(args, process.env);
    orFail(`cannot enter ${directory} in the image`, () => process.chdir(directory));
    return runProgram(["test", ...all, ...more], { ...host, reporters });
  };
  if (process.env[podVariables.job]) return asShard(test);
  const outcome = await test([]).catch((error: unknown) => ({ error }));
  // Unless `test` got as far as answering to Sonobuoy, nothing has.
  const fail = () => {
    if (typeof outcome !== "number") throw outcome.error;
    throw new UserError("seatrial refused its arguments; see the log of the plugin's pod");
  };
  if (isUnderSonobuoy(process.env)) return asSonobuoyPlugin(fail);
  return typeof outcome === "number" ? outcome : fail();
}

async function asShard(test: (more: string[], reporters: Reporter[]) => Promise<number>): Promise<number> {
  let hasUploaded = false;
  // Node itself exits with 1 when it crashes.
  process.on("exit", (code) => {
    if (code === exitCodes.failed && !hasUploaded) process.exitCode = retryCode;
  });
  const reporter = new ShardReporter(process.env);
  const code = await test(["--shard", reporter.shard], [reporter]);
  try {
    hasUploaded = await reporter.upload();
    return code;
  } catch (error) {
    printError(error);
    return retryCode;
  }
}
