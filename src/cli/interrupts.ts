// The first signal asks the run to stop and clean up. The second exits at once.
import { exitCodeForSignal } from "./exit.ts";

export class Interrupted extends Error {
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals) {
    super(`interrupted by ${signal}`);
    this.signal = signal;
  }
}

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
