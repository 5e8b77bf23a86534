import type { ProcessCoverage } from "../coverage/processes.ts";
import { Failure } from "../data/problem.ts";
import { causeOfEnd } from "../diagnose/diagnose.ts";
import type { Operators } from "../engine/operators.ts";
import { defaultThresholds } from "../monitors/framework/settings.ts";
import type { Controller } from "../plan/controllers.ts";
import type { Connected } from "./connect.ts";
import type { Session } from "./session.ts";
import { verdictOf } from "./verdict.ts";

/** They start after the set-up, but see its objects, so they are created before it and stopped after all cleanup. */
export async function createOperators(
  session: Session,
  cluster: Connected,
  controllers: Controller[],
  namespace?: string,
  coverage?: ProcessCoverage,
): Promise<Operators | undefined> {
  if (controllers.length === 0) return undefined;
  const { LocalOperators } = await import("../operator/index.ts");
  const { emit, secrets, signal, warn, log } = session;
  const { clusters, path } = cluster;
  const accessOf = await accessesFor(
    session,
    cluster,
    namespace,
    (name) => operators.restart({ name, crash: true }),
    coverage,
  );
  const networks = await (await import("./isolation.ts")).networksFor(session, cluster);
  const operators: Operators = new LocalOperators(controllers, {
    ...{ path, namespace: namespace ?? "default", signal, warn, log, ...networks, coverage },
    client: clusters.own.client,
    kubeconfig: clusters.kubeconfig(),
    connect: (controller, bounded) => accessOf(controller.name).connect(controller, bounded),
    onOutput: (name, lines) => accessOf(name).onOutput(lines),
    logDirectory: session.recordDirectory,
    hideSecrets: (text) => secrets.hideIn(text),
    onInterval: (subject, from, to, level, message) =>
      emit({ type: "interval", lane: "controllers", subject, from, to, level, message }),
    onDeath: session.controllers?.onDeath ?? ((problem) => session.stop(new Failure(problem))),
    survivesDeath: session.controllers !== undefined,
    causeOf: (name, since) => causeOfEnd(accessOf(name).activity, since),
  });
  session.defer(() => operators.stop());
  return operators;
}

/** Each is made when it is first needed, and closed after the controllers have stopped. */
async function accessesFor(
  session: Session,
  cluster: Connected,
  namespace: string | undefined,
  crash: (name: string) => Promise<void>,
  coverage?: ProcessCoverage,
) {
  const { ControllerAccess } = await import("./controller-access.ts");
  const maxWrites = session.config.monitors?.fields?.thresholds?.writes ?? defaultThresholds.writes;
  const accesses = new Map<string, InstanceType<typeof ControllerAccess>>();
  const audit = async () => {
    const problems = (await Promise.all([...accesses.values()].map((one) => one.starvedCaches()))).flat();
    if (problems.length > 0) throw new Failure(...problems);
  };
  session.audits.push(audit);
  session.defer(async () => {
    await Promise.all([...accesses.values()].map((one) => one.close()));
    if (verdictOf(session).status === "passed") await audit();
  });
  return (name: string) => {
    const access =
      accesses.get(name) ?? new ControllerAccess(name, session, cluster, { namespace, maxWrites, crash, coverage });
    if (!accesses.has(name)) session.faultTargets.push(access.faults);
    if (!accesses.has(name)) session.activities.push(access.activity);
    accesses.set(name, access);
    return access;
  };
}
