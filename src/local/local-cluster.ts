// The local cluster: a real control plane and scheduler, with simulated nodes or a real one.

import { appendFile } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { UserError } from "../util/errors.ts";
import { count } from "../util/words.ts";
import type { LocalCluster } from "./cluster.ts";
import type { Components } from "./components.ts";
import { type ControlPlaneOptions, type Extension, startControlPlane } from "./control-plane.ts";
import { readKubeletKeys, writeKubeletCredentials } from "./credentials.ts";
import { clusterFiles } from "./flags.ts";
import { defaultServiceCIDR } from "./ranges.ts";

export interface LocalClusterOptions extends ControlPlaneOptions {
  /** Default 3, or with containers 1. */
  nodes?: number;
  /** Gives it a real node in place of the simulated ones. */
  containers?: boolean;
  /** Gives a real node no way out, even where it could have one. */
  isClosed?: boolean;
}

const defaultNodes = 3;
const maxNodes = 100;

export function checkNodeCount({ nodes = 1, containers }: LocalClusterOptions): void {
  if (containers && nodes !== 1)
    throw new UserError(`with containers the local cluster has one node, so it cannot have ${nodes}`);
  if (Number.isInteger(nodes) && nodes >= 1 && nodes <= maxNodes) return;
  throw new UserError(`the local cluster can have 1 to ${maxNodes} nodes, not ${nodes}`);
}

/** Gives the function that stops it, if it runs in this process. */
async function launchSimulator(components: Components, nodes: number, options: LocalClusterOptions) {
  if (options.keep) {
    // The build puts this entry beside every other file.
    const program = fileURLToPath(new URL("seatrial-simulator.js", import.meta.url));
    return void (await components.launch("simulator", process.execPath, [program, String(nodes)]));
  }
  const folder = components.folder.path;
  const { startSimulator } = await import("./simulator/simulator.ts");
  return startSimulator({
    kubeconfig: join(folder, clusterFiles.kubeconfig),
    nodes,
    keys: readKubeletKeys(folder),
    signal: options.signal,
    log(line) {
      options.onOutput?.("simulator", `${line}\n`);
      appendFile(join(folder, "simulator.log"), `${line}\n`, { mode: 0o600 }, () => {});
    },
  });
}

export async function startLocalCluster(options: LocalClusterOptions = {}): Promise<LocalCluster> {
  checkNodeCount(options);
  if (options.containers) return (await import("./node/cluster.ts")).startNodeCluster(options);
  const { nodes = defaultNodes, serviceCIDR = defaultServiceCIDR } = options;
  let stopSimulator: (() => void) | undefined;
  const extension: Extension = {
    async prepare({ folder }) {
      await writeKubeletCredentials(folder.path);
      return undefined;
    },
    async start(components) {
      stopSimulator = await launchSimulator(components, nodes, options);
    },
    async waitUntilReady(components, probes) {
      await components.waitFor("simulator", (signal) => probes.nodes(nodes, signal));
      await components.waitFor("kube-scheduler", (signal) => probes.pods(signal));
    },
    describe: (version, server) =>
      `local cluster ${version} at ${server}, with ${count(nodes, "simulated node")}: no container runs`,
    stop: () => stopSimulator?.(),
  };
  return {
    ...(await startControlPlane({ ...options, serviceCIDR, controllerManager: true }, extension)),
    simulated: true,
  };
}
