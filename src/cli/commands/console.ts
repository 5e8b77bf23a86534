import { dialogueConfig } from "../../config/dialogue.ts";
import type { RunConfig } from "../../config/run-config.ts";
import { keyboard } from "../../console/ask.ts";
import type { Ui } from "../../report/reporter.ts";
import { defuse } from "../../report/screen.ts";
import { run } from "../../runner/run.ts";
import { UserError } from "../../util/errors.ts";
import { rerunOf } from "../arguments.ts";
import { execute } from "../execute.ts";
import { exitCodes, printError } from "../exit.ts";
import type { Input } from "../flags/flag.ts";
import type { consoleGroups } from "../flags/groups.ts";

// overwatcher's, whatever name we run under.
const [badFile, badFlags] = [1, 2];
// The log file has all of it, so a reader who cannot keep up costs us no memory.
const maxUnprinted = 2 ** 20;

export async function runConsole(input: Input<typeof consoleGroups>): Promise<number> {
  const { operands, device, files, access, output, given } = input;
  const [file = "", ...command] = operands;
  const { strict: _strict, ...dialogue } = input.dialogue;
  let config: RunConfig;
  try {
    // Otherwise a second dialogue, as from a wildcard, would be started as a program.
    const stray = given.filter(({ flag }) => !flag).findIndex(({ words: [word] }) => word === "--");
    if (command.length > 0 && stray !== 0 && stray !== 1)
      throw new UserError(`one dialogue runs at a time, and a program must follow "--": what is ${command[0]}?`);
    config = await dialogueConfig(
      { file, command, device, dialogue, files },
      { access, output, rerun: rerunOf("console", given) },
    );
  } catch (error) {
    printError(error);
    return badFlags;
  }
  let person: ReturnType<typeof keyboard> | undefined;
  const terminal = (tell: Ui["tell"]) => {
    person = keyboard(tell);
    return { ask: person.ask, onText: (text: string) => print(text, tell) };
  };
  const { code, status, state, exit } = await execute(config, run, { dialogue: terminal }).finally(() =>
    person?.close(),
  );
  if (status === "error" && state.cases.size === 0) return badFile;
  return status === "failed" ? (exit?.code ?? exitCodes.couldNotRun) : code;
}

function print(text: string, tell: Ui["tell"]): void {
  // On a terminal a status line is drawn, which must make way.
  if (process.stdout.isTTY && process.stderr.isTTY) tell(text);
  else if (process.stdout.writable && process.stdout.writableLength < maxUnprinted) process.stdout.write(defuse(text));
}
