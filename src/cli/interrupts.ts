// The first signal asks the run to stop and clean up. The second exits at once.
import { Interrupted } from "../process/interrupted.ts";
import { exitCodeForSignal } from "./exit.ts";

// npm passes on a Ctrl-C that the terminal has already sent to its whole process group.
const echoMs = 250;

export function onInterrupt(stop: (reason: Interrupted) => void): void {
  let firstAt: number | undefined;
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      if (firstAt === undefined) {
        firstAt = performance.now();
        stop(new Interrupted(signal));
      } else if (performance.now() - firstAt > echoMs) {
        process.exit(exitCodeForSignal(signal));
      }
    });
  }
}
