// What becomes of a command whose output cannot be written.
import { codeOf, reasonOf, UserError } from "../util/errors.ts";
import { exitCodes, printError } from "./exit.ts";

let untold: Error | undefined;
let hasFailed = false;

export function outputError(error: unknown): UserError {
  const reason = codeOf(error) === "EPIPE" ? "its reader has closed it" : reasonOf(error);
  return new UserError(`cannot write to standard output: ${reason}`);
}

/** For a run that reports the failure as the reason that it stopped. */
export function noteOutputErrorTold(): void {
  untold = undefined;
}

/** Gives the exit code once all is written. A reader that has had enough, like `head`, fails no finished command. */
export async function withOutput(command: () => Promise<number>): Promise<number> {
  process.stderr.on("error", () => {});
  process.stdout.on("error", (error) => {
    if (!hasFailed && codeOf(error) !== "EPIPE") untold = outputError(error);
    hasFailed = true;
  });
  const code = await command();
  await flushed(process.stdout);
  if (untold) printError(untold);
  await flushed(process.stderr);
  return untold && code === exitCodes.passed ? exitCodes.couldNotRun : code;
}

// On macOS a pipe takes its time, and an error comes a tick after its write.
const flushed = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write("", () => setImmediate(done)));
