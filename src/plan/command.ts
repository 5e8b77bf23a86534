import type { Problem } from "../data/problem.ts";
import type { Source } from "../util/errors.ts";
import type { Runtime } from "./runtime.ts";

/** What only the run knows. */
export interface CommandContext {
  namespace: string;
  /** Empty in a run without a cluster. */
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

/** How a command ended. One that could not start has neither a code nor a signal, and says why. */
export interface CommandResult {
  code: number | null;
  signal: string | null;
  notStarted?: string;
  stdout: string;
  stderr: string;
}

export interface Command {
  /** As written. Only this is ever shown, since expanded variables may hold secrets. */
  text: string;
  source: Source;
  directory: string;
  /** Keeps its output out of logs and reports. */
  quiet: boolean;
  /** Gives it a kubeconfig of its own, whose only context has this name and no namespace. */
  contextName?: string;
  /** It has not ended while a child that it left in the background can still print. */
  awaitsOutput?: boolean;
  prepare(context: CommandContext): Invocation;
  /** Replaces "exits with 0". Returns one message for each expectation that the result fails. */
  judge?(result: { code: number | null; stdout: string; stderr: string }): string[];
  /** Called for every result, a timeout too. What it returns replaces the verdict, unless that is undefined. */
  review?(ending: CommandResult, runtime: Runtime): Promise<Problem[] | undefined>;
}
