/** On every simulated Node, with the value "true". No container runs on such a node. */
export const simulatedLabel = "seatrial/simulated";

export const simulatedNodes = { apiVersion: "v1", kind: "Node", labels: { [simulatedLabel]: "true" } };

/** The simulator lists its latest refusals here, so that a script cannot hide one. Monitors ignore this namespace. */
export const refusalsQuery = {
  apiVersion: "v1",
  kind: "ConfigMap",
  namespace: "kube-node-lease",
  name: "seatrial-refusals",
};

/** A request that a simulated node could not serve. */
export interface Refusal {
  /** In milliseconds since 1970. The simulator runs on the same machine as the tests. */
  at: number;
  namespace: string;
  pod: string;
  /** `exec`, `attach` or `port-forward`; or `fault`, for a setting that cannot be read. */
  what: string;
  message: string;
}

export const refusalText = "needs a real cluster: this node is simulated by seatrial, and no container runs on it";

/** What a simulated container prints unless a test gives it a log. */
export const isPlaceholderLog = (log: string): boolean => /^seatrial: the node is simulated[^\n]*\n?$/.test(log);
