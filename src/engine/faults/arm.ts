// Checks a step's faults against the run, and arms them.
import { getString } from "../../data/json.ts";
import { retry } from "../../kube/retry.ts";
import { controllerOf, kindsOf } from "../../plan/faults.ts";
import type { FaultTarget } from "../../plan/injection.ts";
import type { Case, Step } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";
import { withTimeout } from "../../util/time.ts";
import { log, type Run, type Scope } from "../scope.ts";
import { StepFaults } from "./step-faults.ts";

const timeoutMs = 30_000;
const servedKinds = new WeakMap<Run, string[]>();

function targetsOf({ faults = [] }: Step, { run }: Scope) {
  const targets = run.options.faultTargets ?? [];
  const names = targets.map(({ name }) => name);
  return faults.flatMap((fault) => {
    const isForAll = fault.do === "slow" && fault.controller === undefined;
    const chosen = (target: FaultTarget) => target.name === controllerOf(fault, names);
    if (!isForAll) controllerOf(fault, names);
    return (isForAll ? targets : targets.filter(chosen)).map((target) => ({ fault, target }));
  });
}

/** Comes before a case's first step. */
export async function prepareControllers({ steps, runsAlone }: Case, scope: Scope): Promise<void> {
  if (!runsAlone) return;
  for (const { fault, target } of steps.flatMap((step) => targetsOf(step, scope))) {
    if (fault.do === "hide") await withTimeout(timeoutMs, scope.signal, (signal) => target.resetBackoff(signal));
  }
}

export async function armFaults(step: Step, scope: Scope): Promise<StepFaults | undefined> {
  const faults = targetsOf(step, scope);
  if (faults.length === 0) return undefined;
  await requireServedKinds(step, scope);
  const { run, namespace, case: id } = scope;
  let wasConfined = false;
  return new StepFaults(faults, {
    namespace,
    covers(object) {
      if (object.namespace === namespace) return true;
      if (run.caseNamespaces.isOthers(object, namespace)) return false;
      if (scope.isAlone?.() || (!object.namespace && !scope.namespaceIsShared && object.name?.includes(namespace)))
        return true;
      wasConfined = true;
      return false;
    },
    wasConfined: () => wasConfined,
    versionAt: (moment) => scope.moments?.at(moment),
    onFired(controller, text, at) {
      if (id !== undefined) run.emit({ type: "fault-fired", case: id, controller, text });
      const row = { lane: "controllers", subject: `controller ${controller}`, from: at, to: at };
      run.emit({ type: "interval", case: id, ...row, level: "info", reason: "FaultFired", message: `fault: ${text}` });
      log(scope, `fault in ${controller}: ${text}`);
    },
  });
}

/** A misspelt kind would cost the whole timeout, or go unnoticed beside one that is right. */
async function requireServedKinds({ faults = [], try: operations }: Step, { run, signal }: Scope): Promise<void> {
  const coming = operations.flatMap((one) =>
    one.type === "apply" ? (getString(one.object, "spec", "names", "kind") ?? []) : [],
  );
  const isKnown = (kind: string) =>
    [...coming, ...(servedKinds.get(run) ?? [])].some((one) => one.toLowerCase() === kind.toLowerCase());
  for (const fault of faults) {
    for (const kind of kindsOf(fault).filter((one) => !isKnown(one))) {
      const { discovery } = run.clusters.own.client;
      const served = (await retry(timeoutMs, signal, (bounded) => discovery.allResources(bounded))).map(
        (one) => one.kind,
      );
      servedKinds.set(run, served);
      if (!isKnown(kind))
        throw new UserError(`the cluster serves no kind ${kind}${didYouMean(kind, served)}`, fault.source);
    }
  }
}
