// Runs one dialogue as a case of its own, whose steps are the connection, the initial configuration and the test.
import { basename, dirname, join } from "node:path";
import type { Command } from "commander";
import { keyboard } from "../../console/ask.ts";
import { converse } from "../../console/converse.ts";
import { isHidden, writtenPasswords } from "../../console/definition/passwords.ts";
import { newSeed } from "../../console/machine/random.ts";
import type { Observer } from "../../console/output/transcript.ts";
import { ownCluster } from "../../console/own-cluster.ts";
import { Redactor } from "../../console/text/redactor.ts";
import type { Problem } from "../../data/problem.ts";
import { loadDialogue } from "../../formats/console/load.ts";
import type { ConsoleTarget, Dialogue } from "../../plan/dialogue.ts";
import { defuse } from "../../report/screen.ts";
import { UserError } from "../../util/errors.ts";
import { shellJoin } from "../../util/shell.ts";
import { groupArguments } from "../arguments.ts";
import { printError } from "../exit.ts";
import { reportOptions } from "../report-options.ts";
import { rerunCommand } from "../rerun.ts";
import { EarlyWarnings, Session } from "../session.ts";
import type { ConsoleFlags } from "./register.ts";
import { chooseTarget } from "./target.ts";

// overwatcher's, whatever name we run under.
const exitCodes = { failed: 1, couldNotRun: 2, badFile: 1, badFlags: 2 };
// The log file has all of it, so a reader who cannot keep up costs us no memory.
const maxUnprinted = 2 ** 20;
const id = 0;

export async function runConsole(
  file: string,
  words: string[],
  flags: ConsoleFlags,
  command: Command,
): Promise<number> {
  const early = new EarlyWarnings();
  const given = groupArguments(command.options, command.parent?.args.slice(1) ?? []);
  const { seed, loops, timeout, quietTime, charDelay } = flags;
  const times = { timeoutMs: timeout === 0 ? Infinity : timeout, quietMs: quietTime, characterDelayMs: charDelay };
  let dialogue: Dialogue | undefined;
  let target: ConsoleTarget | undefined;
  let refusal: unknown;
  try {
    dialogue = loadDialogue(file, early.warn, { seed, loops, ...times });
  } catch (error) {
    refusal = error;
  }
  try {
    // Otherwise a second dialogue, as from a wildcard, would be started as a program.
    const stray = given.filter(({ option }) => !option).findIndex(({ words: [word] }) => word === "--");
    if (words.length > 0 && stray !== 0 && stray !== 1) {
      throw new UserError(`one dialogue runs at a time, and a program must follow "--": what is ${words[0]}?`);
    }
    target = dialogue && chooseTarget(dialogue, flags, words);
  } catch (error) {
    printError(error);
    return exitCodes.badFlags;
  }

  const session = new Session(dialogue?.name ?? "", flags, reportOptions(flags, early.warn), early);
  const kept = given.filter(({ option }) => option?.long !== "--seed");
  const repeat = (withSeed?: string) =>
    [
      rerunCommand("console", kept, [file], withSeed === undefined ? [] : ["--seed", withSeed]),
      ...(words.length > 0 ? ["--", shellJoin(words)] : []),
    ].join(" ");
  let exitCode = exitCodes.badFile;
  const code = await session.run(async () => {
    if (!dialogue || !target) throw refusal;
    exitCode = await runAsCase({ ...dialogue, target }, session, flags, { repeat, warnings: early.held });
    return { passed: exitCode === 0, problems: [] };
  });
  return code === exitCodes.failed || (code === exitCodes.couldNotRun && !dialogue) ? exitCode : code;
}

async function runAsCase(
  given: Dialogue & { target: ConsoleTarget },
  session: Session,
  flags: ConsoleFlags,
  { repeat, warnings }: { repeat(seed?: string): string; warnings: EarlyWarnings["held"] },
): Promise<number> {
  const { emit, secrets, signal } = session;
  const seed = given.options.seed ?? newSeed();
  const dialogue = { ...given, options: { ...given.options, seed } };
  const { name, target } = dialogue;
  const directory = dirname(dialogue.source?.file ?? ".");
  const startStep = (step: string) => emit({ type: "step-started", case: id, role: "step", name: step, assertions: 0 });
  const finishStep = (problems: Problem[] = []) => emit({ type: "step-finished", case: id, problems });
  const observer: Observer = {
    onText: flags.quiet ? undefined : (text) => print(text, session),
    onLog: (text) => emit({ type: "log", case: id, kind: "action", text }),
    onWarning: (message, source) => emit({ type: "warning", case: id, message, source }),
    onSpan: (span) => emit({ type: "interval", case: id, lane: "console", subject: name, ...span }),
    onSecret: (value) => secrets.add(value),
    onPhase(phase) {
      finishStep();
      startStep(phase);
    },
  };
  const { cluster, close } = ownCluster(flags);
  const person = keyboard(session.tell);
  const log = flags.log ?? join(flags.artifactsDir ?? ".", `${basename(name)}_testresults.log`);
  const setting = { surroundings: { directory: ".", env: {}, cluster }, files: { log, asciicast: flags.asciicast } };

  emit({ type: "cluster-chosen", description: `a ${target.type} console` });
  const rerun = withoutSecrets(repeat(seed), dialogue);
  emit({ type: "cases-found", cases: [{ id, name, group: directory, directory, rerun }], parallel: 1 });
  emit({ type: "case-started", case: id, namespace: "" });
  startStep("connect");
  try {
    const { problem, exitCode } = await converse(dialogue, {
      ...setting,
      observer,
      warnings: warnings.map(([message, source]) => [message, source]),
      ask: person.ask,
      repeat,
      signal,
    });
    finishStep(problem ? [problem] : []);
    emit({ type: "case-finished", case: id, status: problem ? "failed" : "passed" });
    return exitCode;
  } catch (error) {
    finishStep();
    emit({ type: "case-finished", case: id, status: "interrupted" });
    throw error;
  } finally {
    person.close();
    await close();
  }
}

/** A program's arguments may repeat a secret of the dialogue. */
function withoutSecrets(text: string, dialogue: Dialogue & { target: ConsoleTarget }): string {
  const { values, target } = dialogue;
  const redactor = new Redactor();
  for (const password of writtenPasswords(dialogue)) redactor.add(password);
  if (target.type === "ssh" && target.passwordEnv) redactor.add(process.env[target.passwordEnv] ?? "");
  for (const [name, value] of values) {
    if (!isHidden(name, value)) continue;
    if (value.from === "text") redactor.add(value.text);
    if (value.from === "env") redactor.add(process.env[value.variable] ?? "");
  }
  return redactor.hide(text);
}

function print(text: string, session: Session): void {
  // On a terminal the session draws a status line, which must make way.
  if (process.stdout.isTTY && process.stderr.isTTY) session.tell(text);
  else if (process.stdout.writable && process.stdout.writableLength < maxUnprinted) process.stdout.write(defuse(text));
}
