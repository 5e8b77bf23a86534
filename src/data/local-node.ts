/** On the real Node of a local cluster, with the value "true". */
export const localNodeLabel = "seatrial/local";
export const localNodes = { apiVersion: "v1", kind: "Node", labels: { [localNodeLabel]: "true" } };

/** An annotation of that Node: its cluster's folder, by which a run that has only a kubeconfig can enter it. */
export const localNodeFolder = "seatrial/folder";
