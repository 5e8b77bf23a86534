import { Failure } from "../data/problem.ts";
import type { Operators } from "../engine/operators.ts";
import type { Controller } from "../plan/controllers.ts";
import type { Connected } from "./connect.ts";
import type { Session } from "./session.ts";

/** They start after the set-up, but see its objects, so they are created before it and stopped after all cleanup. */
export async function createOperators(
  session: Session,
  { clusters, path }: Connected,
  controllers: Controller[],
  namespace = "default",
): Promise<Operators | undefined> {
  if (controllers.length === 0) return undefined;
  const { LocalOperators } = await import("../operator/index.ts");
  const { emit, secrets, signal, warn, log } = session;
  const operators = new LocalOperators(controllers, {
    ...{ path, namespace, signal, warn, log },
    client: clusters.own.client,
    kubeconfig: clusters.kubeconfig(),
    connect: async () => clusters.kubeconfig(),
    onOutput: (controller, lines) => emit({ type: "controller-output", controller, lines }),
    logDirectory: session.recordDirectory,
    hideSecrets: (text) => secrets.hideIn(text),
    onInterval: (subject, from, to, level, message) =>
      emit({ type: "interval", lane: "controllers", subject, from, to, level, message }),
    onDeath: (problem) => session.stop(new Failure(problem)),
  });
  session.defer(() => operators.stop());
  return operators;
}
