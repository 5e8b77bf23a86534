// `exec:` of a TestSuite: the canned answers to commands that controllers run in simulated pods.

import type { ControllersConfig } from "../config/run-config.ts";
import { locator } from "../data/positions.ts";
import { messageOf, type Source, UserError } from "../util/errors.ts";
import { matchesWildcards } from "../util/wildcards.ts";

export interface ExecAnswer {
  source?: Source;
  result: { stdout: string; stderr: string; exitCode: number };
  matches(command: string, pod: string, container: string): boolean;
}

export async function toExecAnswers({ exec = [], positions }: ControllersConfig): Promise<ExecAnswer[]> {
  if (exec.length === 0) return [];
  const { RE2JS } = await import("re2js");
  const at = locator(positions);
  const compile = (pattern: string, source?: Source) => {
    try {
      return RE2JS.compile(pattern, RE2JS.DOTALL);
    } catch (error) {
      throw new UserError(`command is not a regular expression: ${messageOf(error)}`, source);
    }
  };
  return exec.map(({ command, pod = "*", container = "*", stdout = "", stderr = "", exitCode = 0 }, i) => {
    if (!command) throw new UserError('this answer needs a command; ".*" matches any', at("exec", i));
    const expression = compile(command, at("exec", i, "command"));
    return {
      source: at("exec", i),
      result: { stdout, stderr, exitCode },
      matches: (line, podName, containerName) =>
        matchesWildcards(pod, podName) && matchesWildcards(container, containerName) && expression.matcher(line).find(),
    };
  });
}

const plainWords = /^[\w ./:;,=@%&<>-]{0,120}(?=\s|$)/;

/**
 * An entry that would match the command. It takes only whole words that need no escaping, because a secret that is
 * cut or escaped could not be masked.
 */
export function suggestAnswer(command: string, container: string): string {
  const start = plainWords.exec(command)?.[0].trimEnd() ?? "";
  return `{command: "^${start}${start === command ? "$" : ""}", container: "${container}", stdout: ""}`;
}
