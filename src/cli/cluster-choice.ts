import type { SuiteFields } from "../formats/kuttl/schema.ts";
import type { StartFlags } from "./flags.ts";

/** Which cluster to start, as a config file or the flags say. */
export type ClusterChoice = Pick<
  SuiteFields,
  | "local"
  | "nodes"
  | "kubernetesVersion"
  | "startControlPlane"
  | "attachControlPlaneOutput"
  | "startKIND"
  | "kindConfig"
  | "kindContext"
  | "kindContainers"
  | "kindNodeCache"
  | "skipClusterDelete"
>;

export function choiceFrom(flags: StartFlags): ClusterChoice {
  const { local, nodes, kubernetesVersion, startControlPlane, attachControlPlaneOutput } = flags;
  const { kindConfig, kindContext, skipClusterDelete } = flags;
  const startKIND = kindConfig === undefined ? flags.startKind : true;
  return {
    local,
    nodes,
    kubernetesVersion,
    startControlPlane,
    attachControlPlaneOutput,
    startKIND,
    kindConfig,
    kindContext,
    skipClusterDelete,
  };
}
