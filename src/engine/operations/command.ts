// Runs users' commands. Each has its own process tree, which a timeout or an interrupt ends whole.
import { UserError } from "../../data/errors.ts";
import { Failure, type Problem } from "../../data/problem.ts";
import { formatDuration } from "../../data/time.ts";
import { shorten } from "../../data/words.ts";
import type { Command } from "../../plan/command.ts";
import type { RunCommand } from "../../plan/plan.ts";
import { describeExit, type Exit, run, start } from "../../process/child.ts";
import { log, type Scope } from "../scope.ts";
import { LineLog } from "./line-log.ts";

const scriptLinesShown = 12;
const mostJudged = 16 * 2 ** 20;

export async function runCommand(operation: RunCommand, scope: Scope): Promise<void> {
  const { command, timeoutMs } = operation;
  await scope.run.serviceAccounts.ready(scope);
  log(scope, `$ ${headline(command)}${operation.background ? " &" : ""}`);
  if (operation.background) return startInBackground(command, scope);
  // Nothing else runs during the suite's set-up, so its output can be shown as it comes.
  const stream = scope.case === undefined && !command.quiet ? new LineLog(scope) : undefined;
  const { failure, output } = await execute(command, scope, timeoutMs, stream).finally(() => stream?.flush());
  if (failure && !operation.anyExit) throw new Failure(failure);
  if (!stream) log(scope, output, "output");
  if (failure) log(scope, `${failure.message}, which is allowed`);
}

export interface Execution {
  failure?: Problem;
  output: string;
  timedOut: boolean;
}

export async function execute(command: Command, scope: Scope, timeoutMs: number, stream?: LineLog): Promise<Execution> {
  const { program, args, options } = prepare(command, scope);
  const printed = { stdout: "", stderr: "" };
  const onOutput = (text: string, name: "stdout" | "stderr") => {
    stream?.write(text, name);
    if (command.judge && printed[name].length <= mostJudged) printed[name] += text;
  };
  const result = await run(program, args, { ...options, timeoutMs, signal: scope.signal, onOutput });
  const output = command.quiet ? "" : result.output.trimEnd();
  const fault = result.timedOut ? `timed out after ${formatDuration(timeoutMs)}` : faultOf(command, result, printed);
  const problem = { message: `the command ${fault}`, source: command.source, output: output || undefined };
  return {
    output,
    timedOut: result.timedOut,
    failure: fault === undefined ? undefined : { ...problem, notes: quote(command) },
  };
}

function faultOf({ judge }: Command, exit: Exit, printed: { stdout: string; stderr: string }): string | undefined {
  if (!judge || exit.signal) return exit.code === 0 ? undefined : describeExit(exit);
  if (Math.max(printed.stdout.length, printed.stderr.length) > mostJudged) {
    return `printed more than ${mostJudged / 2 ** 20} MiB, too much to check`;
  }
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
  const context = { namespace: scope.namespace, kubeconfig: clusters.kubeconfig(scope.cluster), path: options.path };
  const { program, argv, env } = command.prepare(context);
  const [argv0, ...args] = argv;
  // Node's own refusal would quote the argument, with whatever was expanded into it.
  if (argv.some((word) => word.includes("\0"))) throw new UserError("a command cannot hold a NUL", command.source);
  return { program, args, options: { cwd: command.directory, argv0, env: { ...scope.env, ...env } } };
}
