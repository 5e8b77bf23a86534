// Clusters for a test runner's set-up. Each ends with this process at the latest.

export interface Cluster {
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  /** Where its kubectl is. */
  binDirectories: string[];
  stop(): Promise<void>;
}

export interface ClusterOptions {
  /** `1.34` or `1.34.3`. */
  kubernetesVersion?: string;
  /** Never installs a missing program. */
  offline?: boolean;
  /** Hears of installing. */
  onProgress?(text: string): void;
  signal?: AbortSignal;
}

/** etcd, the API server, the controller manager and the scheduler, with simulated nodes or, for `containers`, a real one. */
export async function startLocalCluster(
  options: ClusterOptions & { nodes?: number; containers?: boolean } = {},
): Promise<Cluster> {
  return (await import("../local/local-cluster.ts")).startLocalCluster({ ...options, mayBlock: true });
}

/** etcd and the API server, and if asked the controller manager. */
export async function startControlPlane(
  options: ClusterOptions & { controllerManager?: boolean } = {},
): Promise<Cluster> {
  return (await import("../local/control-plane.ts")).startControlPlane(options);
}
