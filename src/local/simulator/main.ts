// The simulator of a kept cluster, as a program. It runs in the cluster's folder, and is given the number of nodes.
import { readKubeletKeys } from "../credentials.ts";
import { clusterFiles } from "../flags.ts";
import { startSimulator } from "./simulator.ts";

await startSimulator({
  kubeconfig: clusterFiles.kubeconfig,
  nodes: Number(process.argv[2]),
  keys: readKubeletKeys("."),
  log: console.error,
});
