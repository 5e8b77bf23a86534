// `test` as a Sonobuoy plugin. However the process ends, there are results and a done file: without those Sonobuoy
// waits, and then reports nothing of the tests.

import { pluginMark } from "../distribute/sonobuoy/detect.ts";
import { SonobuoyReporter } from "../distribute/sonobuoy/reporter.ts";
import { holdReaper } from "../process/reaper.ts";
import { messageOf } from "../util/errors.ts";
import { exitCodeForSignal, printError } from "./exit.ts";

// A pod gets 30 s after SIGTERM, and the worker takes up to 6 s to act on the done file.
const cleanupTimeoutMs = 15_000;

export async function asSonobuoyPlugin(test: (reporter: SonobuoyReporter) => Promise<number>): Promise<number> {
  const reporter = new SonobuoyReporter(process.env, printError);
  process.env[pluginMark] = "1";
  // For a second interrupt, or a crash.
  process.on("exit", (code) => reporter.handOver(`seatrial exited with status ${code} before the run ended`));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      const handOver = () => reporter.handOver(`the run was interrupted by ${signal}`);
      if (reporter.hasStarted) return void setTimeout(handOver, cleanupTimeoutMs).unref();
      handOver();
      process.exit(exitCodeForSignal(signal));
    });
  }
  // The record may be in a private folder, and is read after the run.
  const releaseReaper = holdReaper();
  try {
    const code = await test(reporter);
    await reporter.finish(code === 0 ? undefined : `seatrial exited with status ${code}`);
    return code;
  } catch (error) {
    await reporter.finish(messageOf(error));
    throw error;
  } finally {
    releaseReaper();
  }
}
