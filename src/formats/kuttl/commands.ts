import { join, resolve } from "node:path";
import { type Source, UserError } from "../../data/errors.ts";
import type { Command, CommandContext, Invocation } from "../../plan/command.ts";
import type { RunCommand } from "../../plan/plan.ts";
import { findOnPath, isExecutable } from "../../process/path.ts";
import type { CommandFields } from "./schema.ts";
import { expand, namesNamespace, splitWords } from "./words.ts";

export function toCommand(fields: CommandFields, source: Source, directory: string): Command {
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

/** A positive timeout replaces the default, and a negative one means none. */
export function toCommandOperation(
  fields: CommandFields,
  source: Source,
  directory: string,
  defaultTimeoutMs: number,
): RunCommand {
  const { timeout = 0 } = fields;
  return {
    type: "command",
    source,
    command: toCommand(fields, source, directory),
    timeoutMs: timeout > 0 ? timeout * 1000 : timeout < 0 ? Infinity : defaultTimeoutMs,
    background: fields.background,
    anyExit: fields.ignoreFailure,
    // kuttl skips the remaining commands, but still applies the step's objects.
    onFailure: "finish-step",
    onlyIfPassing: true,
  };
}
