// command and script.

import { constants } from "node:os";
import { resolve } from "node:path";
import { fromFile } from "../../../checks/tree/index.ts";
import type { Command, CommandResult } from "../../../plan/command.ts";
import { findOnPath } from "../../../process/path.ts";
import { type Source, UserError } from "../../../util/errors.ts";
import { shellJoin } from "../../../util/shell.ts";
import { expand } from "../../common/command-line.ts";
import { pathFrom } from "../../common/files.ts";
import { usualPrograms } from "../../common/shell-syntax.ts";
import { compileCheck, compileEnv, compileOutputs } from "../bindings.ts";
import { fieldOf, itemsOf, type Part } from "../documents.ts";
import type { Action as Fields } from "../schema.ts";
import type { ObjectAction, ObjectActions, Site } from "./action.ts";

export interface Invocation {
  /** What is shown of it. */
  text: string;
  argv: string[];
  /** Whether `$NAME` in its arguments is replaced. */
  expands: boolean;
}

export function compileCommand(part: Part<Fields<"command">>, site: Site): Promise<ObjectActions> {
  const argv = [part.fields.entrypoint, ...(part.fields.args ?? [])];
  const follows = new RegExp(`^(${usualPrograms})(\\s|$)`);
  const operator = argv.findIndex((word, i) => i > 0 && /^(\|\|?|&&)$/.test(word) && follows.test(argv[i + 1] ?? ""));
  if (operator > 0) {
    const message = `a command has no shell, so "${argv[operator]}" and what follows would be arguments; make it a script`;
    throw new UserError(message, part.at("args", operator - 1));
  }
  return compileProcess(part, { text: shellJoin(argv), argv, expands: true }, site);
}

export function compileScript(part: Part<Fields<"script">>, site: Site): Promise<ObjectActions> {
  const { content = "", shell = "sh", shellArgs = [] } = part.fields;
  if (content.trim() === "") site.warn("this script is empty, so it always passes", part.at());
  const argv = [shell, ...(shellArgs.length > 0 ? shellArgs : ["-c"]), content];
  return compileProcess(part, { text: content, argv, expands: false }, site);
}

async function compileProcess(
  part: Part<Omit<Fields<"command">, "entrypoint">>,
  program: Invocation,
  site: Site,
): Promise<ObjectActions> {
  const { compiler, timeouts, directory = "." } = site.options;
  const { workDir = ".", skipLogOutput = false, skipCommandOutput } = part.fields;
  const source = part.at();
  const envOf = await compileEnv(itemsOf(fieldOf(part, "env")), compiler);
  const check = await compileCheck(fieldOf(part, "check"), compiler);
  const outputs = await compileOutputs(itemsOf(fieldOf(part, "outputs")), compiler);
  const shown = skipCommandOutput ? { ...program, text: "(not shown)" } : program;
  const printed = (text: string) => ({ ...fromFile(text), isSecret: skipLogOutput });
  site.programs.push(program.argv.join(" "));
  const build: ObjectAction["build"] = async (outer, keep) => {
    const review: Command["review"] = async (ending) => {
      const error = errorOf(ending, program);
      if (!check && error !== null) return undefined;
      const context = outer
        .with("stdout", printed(ending.stdout))
        .with("stderr", printed(ending.stderr))
        .with("error", error);
      const outcome = await check?.matchWith(null, context.bindings, context.access);
      if (outcome && outcome.verdict !== "matches") return outcome.explain();
      if (error !== null && !check?.variables.has("error")) {
        // A check that would also pass on empty output has not tested the failure, so the command's error stands.
        const silent = context.with("stdout", printed("")).with("stderr", printed(""));
        const isBlind = (await check?.matchWith(null, silent.bindings, silent.access))?.verdict === "matches";
        if (isBlind) {
          const message = `the command failed (${error}); if it must, add ($error != null): true to its check`;
          return [{ message, source: part.at("check") }];
        }
      }
      keep(await outputs(context, null));
      return [];
    };
    const command = {
      ...toPlanCommand(shown, await envOf(outer), pathFrom(directory, workDir), source),
      quiet: skipLogOutput,
      review: check || part.fields.outputs?.length ? review : undefined,
    };
    return [{ type: "command", source, command, timeoutMs: timeouts.exec, onFailure: "stop" }];
  };
  return async () => [{ source, build }];
}

export function toPlanCommand(
  { text, argv, expands }: Invocation,
  given: Record<string, string>,
  directory: string,
  source: Source,
): Command {
  return {
    text,
    source,
    directory,
    quiet: false,
    contextName: "chainsaw",
    awaitsOutput: true,
    prepare({ namespace, kubeconfig, path }) {
      const [name = "", ...args] = argv;
      const own = { NAMESPACE: namespace, ...given };
      const program = name.includes("/") ? name : findOnPath(name, path);
      if (!program) throw new UserError(`cannot start ${name}: no such program on PATH`);
      return {
        program,
        argv: [name, ...(expands ? args.map((word) => expandEnv(word, { ...process.env, ...own })) : args)],
        env: { PATH: path, PWD: resolve(directory), ...own, ...(kubeconfig && { KUBECONFIG: kubeconfig }) },
      };
    },
  };
}

/** As Go's os.Expand, except that an unset variable stays, without its braces. */
export function expandEnv(text: string, env: Record<string, string | undefined>): string {
  return expand(text, env, (name) => name && `$${name}`);
}

const signalNames: Record<string, string> = {
  SIGHUP: "hangup",
  SIGINT: "interrupt",
  SIGQUIT: "quit",
  SIGILL: "illegal instruction",
  SIGTRAP: "trace/breakpoint trap",
  SIGABRT: "aborted",
  SIGBUS: "bus error",
  SIGFPE: "floating point exception",
  SIGKILL: "killed",
  SIGUSR1: "user defined signal 1",
  SIGSEGV: "segmentation fault",
  SIGUSR2: "user defined signal 2",
  SIGPIPE: "broken pipe",
  SIGALRM: "alarm clock",
  SIGXCPU: "CPU time limit exceeded",
  SIGXFSZ: "file size limit exceeded",
  SIGTERM: "terminated",
};

/** In Go's words, since suites compare `$error` with them. */
function errorOf({ code, signal, notStarted }: CommandResult, { argv: [name = ""] }: Invocation): string | null {
  if (name === "") return "exec: no command";
  if (notStarted?.endsWith("on PATH")) return `exec: ${JSON.stringify(name)}: executable file not found in $PATH`;
  if (notStarted)
    return `fork/exec ${name}: ${notStarted.endsWith("executable") ? "permission denied" : "no such file or directory"}`;
  if (signal) return `signal: ${signalNames[signal] ?? `signal ${constants.signals[signal as NodeJS.Signals]}`}`;
  return code === 0 ? null : `exit status ${code}`;
}
