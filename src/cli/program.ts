// Parses a command line and runs its command.

import { Command, CommanderError } from "commander";
import { isUnderSonobuoy } from "../distribute/sonobuoy/detect.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { version } from "../util/version.ts";
import { groupArguments } from "./arguments.ts";
import type { Host } from "./command.ts";
import { addCommand, inputOf } from "./command.ts";
import { commands } from "./commands.ts";
import { exitCodes, printError } from "./exit.ts";
import type { Argument } from "./flags/flag.ts";

/** Gives the exit code. */
export async function runProgram(argv: string[], host: Host = {}): Promise<number> {
  let code = exitCodes.passed;
  let hasStarted = false;
  const words = commandFirst(argv);
  const chosen = commands.findLast(({ name }) => name.split(" ").every((part, i) => words[i] === part));
  const path = chosen?.name.split(" ") ?? [];
  const given: Argument[] = groupArguments(chosen?.groups ?? {}, words.slice(path.length));
  const program = new Command("seatrial")
    .description("Runs acceptance tests of Kubernetes operators.")
    .version(`seatrial ${version}`, "--version", "print the version")
    .enablePositionalOptions()
    .exitOverride();
  const added = new Map([["", program]]);
  for (const spec of commands) {
    const command = addCommand(added.get(spec.name.replace(/ ?\S+$/, "")) ?? program, spec);
    added.set(spec.name, command);
    if (!spec.action) continue;
    command.action(async () => {
      hasStarted = true;
      const result = await spec.action?.(inputOf(command, spec.groups ?? {}, given), { host, runProgram });
      if (typeof result === "number") code = result;
    });
  }
  try {
    await program.parseAsync([...path, ...given.flatMap(({ words }) => words)], { from: "user" });
    return code;
  } catch (error) {
    if (chosen?.name === "test" && !hasStarted && isUnderSonobuoy(process.env)) {
      // Sonobuoy waits for results until its own timeout, so it must hear even of a bad flag.
      const { asSonobuoyPlugin } = await import("./sonobuoy.ts");
      await asSonobuoyPlugin(() => Promise.reject(new UserError(messageOf(error)))).catch(() => {});
    }
    if (error instanceof CommanderError) return error.exitCode === 0 ? exitCodes.passed : exitCodes.usage;
    printError(error);
    return (hasStarted && chosen?.errorCode) || exitCodes.usage;
  }
}

/** kuttl takes `--as` before the command too. */
function commandFirst(argv: string[]): string[] {
  const length = argv[0] === "--as" ? 2 : argv[0]?.startsWith("--as=") ? 1 : 0;
  return [...argv.slice(length, length + 1), ...argv.slice(0, length), ...argv.slice(length + 1)];
}
