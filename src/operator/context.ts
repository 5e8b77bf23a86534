import type { Problem } from "../data/problem.ts";
import type { Client } from "../kube/client.ts";
import type { CommandContext } from "../plan/command.ts";
import type { Controller } from "../plan/controllers.ts";
import type { Warn } from "../util/errors.ts";
import type { IsolatedNetwork } from "./network/isolated.ts";

/** What controllers need of the run. */
export interface OperatorContext extends CommandContext {
  /** Called before each start. Grants the controller its rights as the files now are, and gives its kubeconfig. */
  connect(controller: Controller, signal: AbortSignal): Promise<string>;
  /** Why a controller that was started at `since` has ended or is not ready, if its traffic or its log says. */
  causeOf(controller: string, since: number): string | undefined;
  /** Gets the whole lines that a controller prints. */
  onOutput(controller: string, lines: string[]): void;
  /** Missing where they share this machine's. */
  network?: IsolatedNetwork;
  /** That of the API server, if it has one of its own. It may be the controllers' too. */
  clusterNetwork?: IsolatedNetwork;
  /** Gives each process its GOCOVERDIR, and hears how it ended. `copyTo` is the one that the user set. */
  coverage?: { begin(controller: string, copyTo?: string): { folder: string; onEnd(how: string): void } };
  client: Client;
  logDirectory: string;
  signal: AbortSignal;
  log(text: string): void;
  warn: Warn;
  hideSecrets(text: string): string;
  onInterval(subject: string, from: number, to: number, level: "info" | "warning" | "error", message: string): void;
  /** Hears of each controller that ends between `start` and `stop`. */
  onDeath(problem: Problem): void;
  /** One that ends keeps its webhooks, and may be restarted. */
  survivesDeath?: boolean;
}
