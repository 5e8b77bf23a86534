import type { Command } from "commander";
import { addSwitch, wholeNumber } from "../arguments.ts";
import { type AccessFlags, addAccessFlags } from "../flags.ts";

export interface CleanFlags extends AccessFlags {
  dryRun?: boolean;
  kept?: boolean;
  assumeEnded?: boolean;
  timeout: number;
}

export function register(program: Command, finish: (exitCode: number) => void): void {
  const command = program
    .command("clean")
    .description("remove from their clusters what killed runs left")
    .argument("[runs...]", "ids of runs, or their beginnings (default: all that ran in this folder)")
    .option("--timeout <seconds>", "how long to wait for what is deleted to go; 0 does not wait", wholeNumber, 120);
  addSwitch(command, "--dry-run", "only say what would be deleted");
  addSwitch(command, "--kept", "also what was kept on purpose, as by --skip-delete");
  addSwitch(command, "--assume-ended", "also runs of another machine or container, which cannot be seen from here");
  addAccessFlags(command);
  command.action(async (runs, flags) => finish(await (await import("./clean.ts")).clean(runs, flags)));
}
