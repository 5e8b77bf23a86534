// `build:` of the controllers.
import { resolve } from "node:path";
import { Failure } from "../data/problem.ts";
import type { Controller } from "../plan/controllers.ts";
import { describeExit, run } from "../process/child.ts";
import { now } from "../util/clock.ts";
import { UserError } from "../util/errors.ts";
import { formatDuration } from "../util/time.ts";
import { shorten } from "../util/words.ts";

interface BuildContext {
  signal: AbortSignal;
  log(text: string): void;
}

/** One at a time, since a compiler uses every core. Controllers with the same build share it. */
export async function buildControllers(controllers: Controller[], { signal, log }: BuildContext): Promise<void> {
  const built = new Set<string>();
  for (const { name, directory, build } of controllers) {
    const key = `${resolve(directory)}\0${build?.script}`;
    if (!build || built.has(key)) continue;
    built.add(key);
    const [first = "", ...rest] = build.script.trim().split("\n");
    const command = `$ ${shorten(first, 200)}${rest.length > 0 ? " …" : ""}`;
    log(command);
    const startedAt = now();
    const env = { PATH: `${resolve("bin")}:${process.env.PATH}`, PWD: resolve(directory) };
    // Without -e, a later line could hide the compiler's failure, and the old program would be tested.
    const result = await run("sh", ["-ec", build.script], { cwd: directory, env, signal }).catch((error) => {
      throw error instanceof UserError && !signal.aborted ? new UserError(error.message, build.source) : error;
    });
    if (result.code !== 0) {
      throw new Failure({
        message: `the build of the controller ${name} ${describeExit(result)}`,
        source: build.source,
        notes: [command],
        output: result.output.trimEnd() || undefined,
      });
    }
    log(`the controller ${name} is built after ${formatDuration(now() - startedAt)}`);
  }
}
