import { join, resolve } from "node:path";
import { compileText } from "../../checks/text.ts";
import type { Command, CommandContext, Invocation } from "../../plan/command.ts";
import type { RunCommand } from "../../plan/plan.ts";
import { findOnPath, isExecutable } from "../../process/path.ts";
import { attempt, type Source, UserError } from "../../util/errors.ts";
import { expand, namesNamespace, shellSyntaxIn, splitWords } from "../common/command-line.ts";
import type { CommandFields } from "./schema.ts";

export async function toCommand(fields: CommandFields, source: Source, directory: string): Promise<Command> {
  if (fields.command) requireNoShell(fields.command, source);
  return { ...toPlainCommand(fields, source, directory), judge: await toJudge(fields, source) };
}

function requireNoShell(line: string, source: Source): void {
  // A variable may yet close an open quote. If not, the command fails when it runs.
  const syntax = attempt(() => shellSyntaxIn(line));
  if (!syntax) return;
  const what = syntax === "\n" ? "the second line" : `"${syntax}" and what follows`;
  throw new UserError(`a command has no shell, so ${what} would be arguments; change "command:" to "script:"`, source);
}

async function toJudge(fields: CommandFields, source: Source): Promise<Command["judge"]> {
  const { exitCode, stdout, stderr } = fields;
  if (exitCode === undefined && !stdout && !stderr) return undefined;
  if (fields.background || fields.ignoreFailure) {
    throw new UserError("exitCode, stdout and stderr cannot be checked with background or ignoreFailure", source);
  }
  const [judgeOut, judgeErr] = await Promise.all([stdout, stderr].map((one) => one && compileText(one, source)));
  return (result) => [
    ...(result.code === (exitCode ?? 0) ? [] : [`it exited with status ${result.code}, not ${exitCode ?? 0}`]),
    ...(judgeOut?.(result.stdout) ?? []).map((fault) => `its stdout ${fault}`),
    ...(judgeErr?.(result.stderr) ?? []).map((fault) => `its stderr ${fault}`),
  ];
}

export function toPlainCommand(fields: CommandFields, source: Source, directory: string): Command {
  const { command, script, namespaced = false } = fields;
  if (command && script) throw new UserError("an entry may have a command or a script, not both", source);
  if (script && namespaced) throw new UserError("a script cannot be namespaced; use $NAMESPACE in it", source);
  const text = script || command;
  if (!text) throw new UserError("this entry needs a command or a script", source);
  return {
    text,
    source,
    directory,
    quiet: fields.skipLogOutput ?? false,
    prepare(context) {
      const env = {
        NAMESPACE: context.namespace,
        KUBECONFIG: context.kubeconfig,
        PATH: `${resolve("bin")}/:${context.path}`,
        // A shell trusts an inherited PWD that names its folder, and other programs trust it blindly.
        PWD: resolve(directory),
      };
      if (script) return { program: findOnPath("sh", context.path) ?? "/bin/sh", argv: ["sh", "-c", script], env };
      return invoke(text, namespaced, context, env);
    },
  };
}

function invoke(line: string, namespaced: boolean, context: CommandContext, env: Invocation["env"]): Invocation {
  const words = splitWords(expand(line, { ...process.env, ...env, PWD: process.env.PWD }));
  const [name] = words;
  if (!name) throw new UserError("the command is empty once its variables are expanded");
  const argv = namespaced && !namesNamespace(words) ? [...words, "--namespace", context.namespace] : words;
  // As in kuttl, the program itself is looked for without ./bin.
  const program = name.includes("/") ? name : findOnPath(name, context.path);
  if (program) return { program, argv, env };
  if (/^\w+=/.test(name)) throw new UserError("a command cannot start by setting a variable; make it a script");
  const hint = isExecutable(join("bin", name))
    ? "; ./bin is on the PATH of a script, but not searched for a command"
    : "";
  throw new UserError(`cannot start ${name}: no such program on PATH${hint}`);
}

export interface CommandsOptions {
  directory: string;
  /** A command's own positive timeout replaces this, and a negative one means none. */
  timeoutMs: number;
  /** Runs the rest after one has failed. */
  runsAll?: boolean;
}

export function toCommandOperations(
  list: CommandFields[] | undefined,
  sourceOf: (index: number) => Source | undefined,
  { directory, timeoutMs, runsAll }: CommandsOptions,
): Promise<RunCommand[]> {
  const operations = (list ?? []).map(async (fields, i): Promise<RunCommand> => {
    const { timeout = 0 } = fields;
    const source = sourceOf(i) ?? { file: directory };
    return {
      type: "command",
      source,
      command: await toCommand(fields, source, directory),
      timeoutMs: timeout > 0 ? timeout * 1000 : timeout < 0 ? Infinity : timeoutMs,
      background: fields.background,
      anyExit: fields.ignoreFailure,
      // kuttl skips the remaining commands, but still applies the step's objects.
      onFailure: "finish-step",
      onlyIfPassing: !runsAll,
    };
  });
  return Promise.all(operations);
}
