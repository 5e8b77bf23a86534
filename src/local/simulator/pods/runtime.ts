// The interface between the kubelet's rules and a container runtime.
import type { ContainerSpec, Pod } from "../objects.ts";
import type { Log } from "./log.ts";

export interface Container {
  pod: Pod;
  spec: ContainerSpec;
  /** A sidecar is an init container that keeps running. */
  role: "init" | "sidecar" | "main";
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
  /** Why its readiness probe fails. */
  probeFailure?: string;
  /** When to ask again, as `Date.now()` has it. */
  changesAt?: number;
}

/** Any method may be called again with the same run. */
export interface ContainerRuntime {
  /** Why the image cannot be had, if it cannot. */
  pull(container: Container): string | undefined;
  /** Starts the run if it is new. */
  inspect(run: ContainerRun): ContainerRunState;
  /** Asks the run to end, and ends it by force at `deadline`. */
  stop(run: ContainerRun, deadline: number): ContainerRunState;
  /** Whether what ended the container is known to be gone, so that it need not wait out its back-off. */
  isRepaired(container: Container): boolean;
  log(run: ContainerRun): Log;
  /** The pod is gone. */
  remove(pod: Pod): void;
}
