import type { Fault } from "../../plan/faults.ts";
import type { Apply, Case, CaseEntry, Delete, Operation, Step } from "../../plan/plan.ts";
import type { Runtime } from "../../plan/runtime.ts";
import type { Workload } from "../plan/workloads.ts";
import { withNamespace } from "../state/fields.ts";
import type { Script } from "../state/outcome.ts";

// A workload as an ordinary case, with a turn before each step and a wait for rest after it.

export interface CaseHooks {
  /** Waits for the step's turn. */
  begin(step: number, name: string): Promise<void>;
  /** Before each of the step's applies and deletes. */
  note(operation: Apply | Delete): Promise<void>;
  /** The step's faults are over. */
  lifted(): void;
  rest(step: number, hasFailed: boolean): Promise<void>;
}

export interface CaseShape {
  lastStep?: number;
  /** A rewind becomes a step of its own after `step`. */
  fault?: { step: number; fault: Fault };
  isSlow?: boolean;
  /** For a fault to fire, and its controller to be back. */
  faultMs: number;
  /** The most that the suite's own checks may wait in the last step. */
  lastWaitMs?: number;
}

const writeMs = 30_000;
const cleanupMs = 5000;
const slowWriteMs = 40;

export function scriptedEntry({ name, scripts = [], namespace }: Workload): CaseEntry {
  const source = { file: name };
  const toStep = ({ name: stepName, deletes, applies }: Script, own: string): Step => {
    const common = { timeoutMs: writeMs, onFailure: "stop" } as const;
    // Whether the object goes is for the oracles to judge.
    const targets = deletes.map((query) => ({ query: withNamespace(query, own), source, wait: false }));
    const writes = applies.map((object): Operation => ({ ...common, type: "apply", object }));
    return { name: stepName, assertions: 0, try: [{ ...common, type: "delete", targets }, ...writes] };
  };
  return {
    ...{ name, group: "explore", directory: ".", namespace: { name: namespace, prefix: "kuttl" } },
    load: async (own) => ({
      clusters: [undefined],
      steps: scripts.map((script) => toStep(script, own)),
      timeoutMs: writeMs,
      cleanup: { when: "none", timeoutMs: cleanupMs },
      showEvents: false,
    }),
  };
}

export const isRewind = (fault?: Fault): fault is Fault & { do: "rewind" } => fault?.do === "rewind";

export function observedCase(plan: Case, shape: CaseShape, hooks: CaseHooks): Case {
  const steps = plan.steps.slice(0, (shape.lastStep ?? Infinity) + 1);
  if (shape.fault) {
    const { step, fault } = shape.fault;
    const target = steps[step];
    if (isRewind(fault)) steps.push({ name: "rewind", assertions: 0, try: [], faults: [fault] });
    else if (target) steps[step] = { ...target, faults: [fault] };
  }
  const { cleanup } = plan;
  return {
    ...plan,
    steps: steps.flatMap((step, i) => observedStep(step, i, i === steps.length - 1, shape, hooks)),
    // The search has its own turns, and its own limits.
    runsAlone: false,
    limitMs: undefined,
    showEvents: false,
    cleanup: { when: cleanup.when === "none" ? "none" : "all", timeoutMs: cleanupMs, namespace: "kept" },
  };
}

export const call = (work: (runtime: Runtime) => Promise<void> | void): Operation => ({
  ...{ type: "deferred", timeoutMs: Infinity, onFailure: "stop" },
  build: async (runtime) => {
    await work(runtime);
    return [];
  },
});

/** Two steps, since a fault is armed as soon as its step begins. */
function observedStep(step: Step, index: number, isLast: boolean, shape: CaseShape, hooks: CaseHooks): Step[] {
  const limitMs = (isLast && shape.lastWaitMs) || Infinity;
  const observe = (operation: Operation): Operation[] => {
    switch (operation.type) {
      case "apply":
      case "delete":
        return [call(() => hooks.note(operation)), operation];
      case "wait":
        return [{ ...operation, collectors: [], timeoutMs: Math.min(operation.timeoutMs, limitMs) }];
      case "await-faults":
        return [operation, call(hooks.lifted)];
      case "group":
        return [{ ...operation, operations: operation.operations.flatMap(observe) }];
      case "deferred":
        return [{ ...operation, build: async (runtime) => (await operation.build(runtime)).flatMap(observe) }];
      default:
        return [operation];
    }
  };
  const operations = [...step.try];
  if (step.faults?.length && !operations.some(({ type }) => type === "await-faults")) {
    const checksAt = operations.findLastIndex(({ type }) => type !== "wait") + 1;
    operations.splice(checksAt, 0, {
      type: "await-faults",
      timeoutMs: shape.faultMs,
      onFailure: "stop",
      onlyIfPassing: true,
    });
  }
  const faults = (step.faults ?? []).map((fault) =>
    isRewind(fault) ? { ...fault, to: { ...fault.to, step: 2 * fault.to.step + 1 } } : fault,
  );
  return [
    { name: `before ${step.name}`, assertions: 0, try: [call(() => hooks.begin(index, step.name))] },
    {
      ...step,
      faults: shape.isSlow ? [...faults, { do: "slow", delayMs: slowWriteMs }] : faults,
      try: [...operations.flatMap(observe), { ...call(() => hooks.rest(index, false)), onlyIfPassing: true }],
      catch: [call(() => hooks.rest(index, true))],
      catchesEarlier: false,
    },
  ];
}
