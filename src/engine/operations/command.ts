// Runs users' commands. Each has its own process tree, which a timeout or an interrupt ends whole.

import { Failure, type Problem } from "../../data/problem.ts";
import type { Command, CommandResult } from "../../plan/command.ts";
import type { RunCommand } from "../../plan/plan.ts";
import { describeExit, type Exit, run, start } from "../../process/child.ts";
import { UserError } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import { shorten } from "../../util/words.ts";
import { requireNoRefusal, requireRealResultsOf } from "../real-nodes.ts";
import { runtimeFor } from "../runtime.ts";
import { awaitServiceAccount, log, type Scope, warn } from "../scope.ts";
import { LineLog } from "./line-log.ts";

const scriptLinesShown = 12;
const maxJudged = 16 * 2 ** 20;
const tooMuch = `printed more than ${maxJudged / 2 ** 20} MiB, too much to check`;

const isTooMuch = ({ stdout, stderr }: Pick<CommandResult, "stdout" | "stderr">) =>
  Math.max(stdout.length, stderr.length) > maxJudged;

export async function runCommand(operation: RunCommand, scope: Scope): Promise<void> {
  const { command, timeoutMs } = operation;
  await awaitServiceAccount(scope);
  scope.run.secrets.learnFromText(command.text);
  log(scope, `$ ${headline(command)}${operation.background ? " &" : ""}`);
  if (operation.background) return startInBackground(command, scope);
  // The suite's own commands may run for long, so their output is recorded as it comes.
  const stream = scope.case === undefined && !command.quiet ? new LineLog(scope) : undefined;
  const execution = await execute(command, scope, timeoutMs, stream).finally(() => stream?.flush());
  const { failure, more = [], output } = execution;
  if (failure && !operation.anyExit) throw new Failure(failure, ...more);
  if (!stream) log(scope, output, "output");
  if (failure) log(scope, `${failure.message}, which is allowed`);
}

export interface Execution {
  failure?: Problem;
  /** What else its review found. */
  more?: Problem[];
  output: string;
  timedOut: boolean;
  ending: CommandResult;
}

export async function execute(command: Command, scope: Scope, timeoutMs: number, stream?: LineLog): Promise<Execution> {
  const startedAt = Date.now();
  const execution = await withReview(executePlainly(command, scope, timeoutMs, stream), command, scope);
  if (scope.case !== undefined && scope.run.clusters.exists(scope.cluster)) {
    await requireNoRefusal(startedAt, scope, command, execution.output);
    await requireRealResultsOf(command, scope);
  }
  return execution;
}

async function withReview(running: Promise<Execution>, command: Command, scope: Scope): Promise<Execution> {
  if (!command.review) return running;
  const execution = await running.catch((error): Execution => {
    if (!(error instanceof UserError) || !error.message.startsWith("cannot start")) throw error;
    const ending = { code: null, signal: null, notStarted: error.message, stdout: "", stderr: "" };
    return { failure: { message: error.message, source: command.source }, output: "", timedOut: false, ending };
  });
  const { ending } = execution;
  if (isTooMuch(ending)) throw new UserError(`the command ${tooMuch}`, command.source);
  const problems = await command.review(ending, runtimeFor(scope));
  if (!problems) return execution;
  const [first, ...more] = problems;
  const notes = [...(first?.notes ?? []), ...(execution.failure ? [execution.failure.message] : []), ...quote(command)];
  return { ...execution, failure: first && { ...first, notes, output: execution.output || undefined }, more };
}

async function executePlainly(command: Command, scope: Scope, timeoutMs: number, stream?: LineLog): Promise<Execution> {
  const { program, args, options } = prepare(command, scope);
  const printed = { stdout: "", stderr: "" };
  const onOutput = (text: string, name: "stdout" | "stderr") => {
    stream?.write(text, name);
    if ((command.judge || command.review) && printed[name].length <= maxJudged) printed[name] += text;
  };
  const { awaitsOutput } = command;
  const result = await run(program, args, { ...options, timeoutMs, signal: scope.signal, onOutput, awaitsOutput });
  if (result.isOutputOpen) {
    const message = `a background child kept the command's output open for ${formatDuration(timeoutMs)}; redirect it`;
    if (command.review) throw new UserError(`the output cannot be checked: ${message}`, command.source);
    warn(scope, message, command.source);
  }
  scope.run.secrets.learnFromText(result.output);
  const output = command.quiet ? "" : result.output.trimEnd();
  const fault = result.timedOut ? `timed out after ${formatDuration(timeoutMs)}` : faultOf(command, result, printed);
  const problem = { message: `the command ${fault}`, source: command.source, output: output || undefined };
  const failure = fault === undefined ? undefined : { ...problem, notes: quote(command) };
  return {
    output,
    timedOut: result.timedOut,
    failure,
    ending: { code: result.code, signal: result.signal, ...printed },
  };
}

function faultOf({ judge }: Command, exit: Exit, printed: { stdout: string; stderr: string }): string | undefined {
  if (!judge || exit.signal) return exit.code === 0 ? undefined : describeExit(exit);
  if (isTooMuch(printed)) return tooMuch;
  const faults = judge({ code: exit.code, ...printed });
  return faults.length === 0 ? undefined : `ran, but ${faults.join(", and ")}`;
}

function quote({ text }: Command): string[] {
  const lines = text.trim().split("\n");
  const shown = lines.slice(0, scriptLinesShown).map((line, i) => `${i === 0 ? "$" : " "} ${shorten(line, 400)}`);
  return lines.length > scriptLinesShown ? [...shown, "  …"] : shown;
}

function headline({ text }: Command): string {
  const lines = text.trim().split("\n");
  const telling = lines.find((line) => !/^\s*(#|set [-+]|$)/.test(line)) ?? lines[0] ?? "";
  return `${shorten(telling.trim(), 200)}${lines.length > 1 ? " …" : ""}`;
}

async function startInBackground(command: Command, scope: Scope): Promise<void> {
  const { program, args, options } = prepare(command, scope);
  const stream = command.quiet ? undefined : new LineLog(scope);
  const startedAt = Date.now();
  if (scope.case !== undefined)
    scope.audits.push((inner) => requireNoRefusal(startedAt, { ...inner, cluster: scope.cluster }, command));
  const child = await start(program, args, { ...options, onOutput: stream?.write });
  scope.background.push(child);
  void child.exited.then((exit) => {
    stream?.flush();
    const endedByUs = !scope.background.includes(child);
    if (!endedByUs && exit.code !== 0) log(scope, `the background command ${describeExit(exit)}: ${headline(command)}`);
  });
}

export async function stopBackground(scope: Scope): Promise<void> {
  await Promise.all(scope.background.splice(0).map((child) => child.stop()));
  await Promise.allSettled(scope.releases.splice(0).map((release) => release()));
}

function prepare(command: Command, scope: Scope) {
  const { clusters, options } = scope.run;
  const kubeconfig = clusters.kubeconfig(scope.cluster, command.contextName);
  const { program, argv, env } = command.prepare({ namespace: scope.namespace, kubeconfig, path: options.path });
  const [argv0, ...args] = argv;
  // Node's own refusal would quote the argument, with whatever was expanded into it.
  if (argv.some((word) => word.includes("\0"))) throw new UserError("a command cannot hold a NUL", command.source);
  return { program, args, options: { cwd: command.directory, argv0, env: { ...scope.env, ...env } } };
}
