import type { Source } from "../data/errors.ts";

/** What only the run knows. */
export interface CommandContext {
  namespace: string;
  kubeconfig: string;
  /** Our PATH, followed by the folders of a cluster that we started. */
  path: string;
}

export interface Invocation {
  program: string;
  /** Starts with the name that the program sees as its own. */
  argv: string[];
  /** Added to our own environment. */
  env: Record<string, string>;
}

export interface Command {
  /** As written. Only this is ever shown, since expanded variables may hold secrets. */
  text: string;
  source: Source;
  directory: string;
  /** Keeps its output out of logs and reports. */
  quiet: boolean;
  prepare(context: CommandContext): Invocation;
  /** Replaces "exits with 0". Gives each way in which the result falls short. */
  judge?(result: { code: number | null; stdout: string; stderr: string }): string[];
}
