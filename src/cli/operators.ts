import { Failure } from "../data/problem.ts";
import type { Operators } from "../engine/operators.ts";
import type { Controller } from "../plan/controllers.ts";
import type { Connected } from "./connect.ts";
import type { Session } from "./session.ts";

export async function operatorsFor(
  controllers: Controller[],
  namespace: string,
  { clusters, path }: Connected,
  session: Session,
): Promise<Operators | undefined> {
  if (controllers.length === 0) return undefined;
  const { createOperators } = await import("../operator/index.ts");
  const { emit, secrets, signal, warn } = session;
  return createOperators(controllers, {
    client: clusters.own.client,
    kubeconfig: clusters.kubeconfig(),
    path,
    namespace,
    logDirectory: session.recordDirectory,
    signal,
    warn,
    log: (text) => emit({ type: "log", kind: "action", text }),
    hideSecrets: (text) => secrets.hideIn(text),
    onInterval: (subject, from, to, level, message) =>
      emit({ type: "interval", lane: "controllers", subject, from, to, level, message }),
    onDeath: (problem) => session.stop(new Failure(problem)),
  });
}
