// Containers that run nothing. Each behaves at once as a healthy one would, unless a test has injected a fault.
import { getOrInsert } from "../../../util/collections.ts";
import type { FaultSettings } from "../faults/settings.ts";
import type { ContainerSpec, Pod } from "../objects.ts";
import { Log } from "./log.ts";

export interface Container {
  pod: Pod;
  spec: ContainerSpec;
  /** A sidecar is an init container that keeps running. */
  role: "init" | "sidecar" | "main" | "ephemeral";
}

/** One run of a container, whose start the pod's status already shows. */
export interface ContainerRun extends Container {
  /** Its restart count. */
  attempt: number;
  startedAt: number;
}

export interface ContainerRunState {
  exit?: { exitCode: number; reason: string; message?: string };
  started?: boolean;
  ready?: boolean;
  /** Why its startup probe fails or, once it has started, its readiness probe. */
  probeFailure?: string;
  /** When to ask again, as `Date.now()` has it. */
  changesAt?: number;
}

interface Instance {
  /** Finer than the status's whole seconds. */
  since: number;
  stoppingSince?: number;
  log: Log;
  /** The injected text that the log already has. */
  printed?: string;
}

const injected = "an injected fault";
const killed = 137;
const terminated = 143;

const logText = (logs?: string) => (logs ? logs.replace(/\r\n/g, "\n").replace(/\n?$/, "\n") : "");

function isTask({ pod, role }: Container): boolean {
  const owners = pod.metadata.ownerReferences ?? [];
  const isOfJob = owners.some(({ apiVersion, kind }) => apiVersion.startsWith("batch/") && kind === "Job");
  return role === "init" || (role === "main" && isOfJob);
}

/** Nothing for a container that keeps running. */
function exitCodeOf(container: Container, settings: FaultSettings): number | undefined {
  const { fault, "exit-code": code } = settings;
  // An exit code of 0 does not make a crash a success.
  if (fault === "oom") return code || killed;
  if (fault === "crash-loop") return code || 1;
  return code ?? (settings["run-time"] !== undefined || (isTask(container) && fault !== "never-ready") ? 0 : undefined);
}

/** Any method may be called again with the same run. */
export class SimulatedRuntime {
  readonly #instances = new Map<string, Map<string, Instance>>();

  constructor(
    private readonly settings: (pod: Pod, container: ContainerSpec) => FaultSettings,
    private readonly now = Date.now,
  ) {}

  /** Why the image cannot be had, if it cannot. */
  pull({ pod, spec }: Container): string | undefined {
    return this.settings(pod, spec).fault === "image-pull" ? `not found (${injected})` : undefined;
  }

  /** Starts the run if it is new. */
  inspect(run: ContainerRun): ContainerRunState {
    const settings = this.settings(run.pod, run.spec);
    const instance = this.#instanceOf(run, settings);
    const upAt = instance.since + (settings["start-delay"] ?? 0);
    if (this.now() < upAt) return { probeFailure: run.spec.startupProbe && injected, changesAt: upAt };
    const exitCode = exitCodeOf(run, settings);
    const endsAt = exitCode === undefined ? Infinity : upAt + (settings["run-time"] ?? 0);
    if (exitCode !== undefined && this.now() >= endsAt) {
      return this.#end(run, exitCode, settings, settings.fault === "oom" ? "OOMKilled" : undefined);
    }
    const ready = settings.fault !== "never-ready";
    return { started: true, ready, probeFailure: ready ? undefined : injected, changesAt: endsAt };
  }

  /** Asks the run to end, and ends it by force at `deadline`. */
  stop(run: ContainerRun, deadline: number): ContainerRunState {
    const settings = this.settings(run.pod, run.spec);
    const instance = this.#instanceOf(run, settings);
    instance.stoppingSince ??= this.now();
    const endsAt = instance.stoppingSince + (settings["stop-delay"] ?? 0);
    // Work that was cut short must not count as done.
    const isCutShort = isTask(run) || (run.role === "main" && run.pod.spec.restartPolicy !== "Always");
    if (this.now() >= endsAt) return this.#end(run, isCutShort ? terminated : 0, settings);
    if (this.now() >= deadline) return this.#end(run, killed, settings);
    return { changesAt: Math.min(endsAt, deadline) };
  }

  /** Whether what ended the container is known to be gone, so that it need not wait out its back-off. */
  isRepaired(container: Container): boolean {
    const exitCode = exitCodeOf(container, this.settings(container.pod, container.spec));
    return exitCode === undefined || (exitCode === 0 && isTask(container));
  }

  log(run: ContainerRun): Log {
    return this.#instanceOf(run, this.settings(run.pod, run.spec)).log;
  }

  remove({ metadata: { uid } }: Pod): void {
    for (const { log } of this.#instances.get(uid)?.values() ?? []) log.end();
    this.#instances.delete(uid);
  }

  #end(
    run: ContainerRun,
    exitCode: number,
    settings: FaultSettings,
    reason = exitCode === 0 ? "Completed" : "Error",
  ): ContainerRunState {
    this.#instanceOf(run, settings).log.end();
    const isFromLog = exitCode !== 0 && run.spec.terminationMessagePolicy === "FallbackToLogsOnError";
    const lastLines = isFromLog
      ? logText(settings.logs)
          .split(/(?<=\n)/)
          .slice(-80)
          .join("")
          .slice(-2048)
      : "";
    return { exit: { exitCode, reason, message: settings["termination-message"] || lastLines || undefined } };
  }

  #instanceOf({ pod, spec, attempt, startedAt }: ContainerRun, { logs }: FaultSettings): Instance {
    const instances: Map<string, Instance> = getOrInsert(this.#instances, pod.metadata.uid, () => new Map());
    let instance = instances.get(`${spec.name}/${attempt}`);
    if (!instance) {
      instance = { since: Math.min(this.now(), startedAt + 1000), log: new Log() };
      instances.set(`${spec.name}/${attempt}`, instance).delete(`${spec.name}/${attempt - 2}`);
      if (logs === undefined)
        instance.log.append(`seatrial: the node is simulated, so ${spec.image} did not run`, instance.since);
    }
    // If the new text extends the injected text so far, only the added lines are printed.
    const text = logText(logs);
    const printed = instance.printed ?? "";
    instance.log.append(text.startsWith(printed) ? text.slice(printed.length) : text, this.now());
    instance.printed = text;
    return instance;
  }
}
