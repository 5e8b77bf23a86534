import type { NodeHandle } from "./node/handle.ts";

/** A cluster that we started. */
export interface LocalCluster {
  /** The path of an administrator's kubeconfig, with mode 0600. */
  kubeconfig: string;
  /** For the first line of output. */
  description: string;
  /** Where its kubectl is, for commands when PATH has none. */
  binDirectories: string[];
  /** Its nodes are simulated, so no container runs in it. */
  simulated?: true;
  /** Its real node, if we run one. */
  node?: NodeHandle;
  /** Only for a control plane that is kept: the pid of each component. */
  processes?: Record<string, number>;
  /** It was there before this run, and others may be using it. */
  isKept?: true;
  /** Only for a cluster that is kept: a shell command that removes it. */
  howToStop?: string;
  /** Only for a cluster that ends with the run: waits until its garbage collector knows the CRDs so far. */
  untilCollecting?(signal?: AbortSignal): Promise<void>;
  /** Removes the cluster, unless it is kept. May be called more than once. */
  stop(): Promise<void>;
}
