import { basename } from "node:path";
import { Failure } from "../../data/problem.ts";
import type { RunForeground } from "../../plan/plan.ts";
import { describeExit } from "../../process/child.ts";
import { runInForeground } from "../../process/foreground.ts";
import type { Scope } from "../scope.ts";

export async function runForeground({ argv, setsKubeconfig, onExit }: RunForeground, scope: Scope): Promise<void> {
  const { options, clusters } = scope.run;
  const env = { PATH: options.path, ...(setsKubeconfig && { KUBECONFIG: clusters.kubeconfig() }) };
  const exit = await runInForeground(argv, env, scope.signal);
  scope.signal.throwIfAborted();
  onExit?.(exit);
  if (exit.code !== 0) throw new Failure({ message: `${basename(argv[0] ?? "")} ${describeExit(exit)}` });
}
