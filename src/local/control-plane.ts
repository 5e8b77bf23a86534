// A real etcd and API server, and if asked the controller manager, on this machine.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type BinaryName, type FindOptions, findBinaries } from "../process/binaries/find.ts";
import { UserError } from "../util/errors.ts";
import { CachedRoles } from "./cached-roles.ts";
import type { LocalCluster } from "./cluster.ts";
import { Components } from "./components.ts";
import type { OwnControllers } from "./controllers/controllers.ts";
import { type LaunchOptions, launchOwnControllers } from "./controllers/launch.ts";
import { type AdminAccess, writeKubeconfig, writeServerCredentials } from "./credentials.ts";
import { featureGateFlags } from "./feature-gates.ts";
import {
  apiServerFlags,
  clusterFiles,
  controllerManagerFlags,
  etcdFlags,
  schedulerConfig,
  schedulerFlags,
  withUserFlags,
} from "./flags.ts";
import type { Authority } from "./pki.ts";
import { loopback, onFreePort } from "./ports.ts";
import { Probes } from "./readiness.ts";

export interface ControlPlaneOptions extends FindOptions, LaunchOptions {
  /** Also runs kube-controller-manager, and turns ServiceAccount admission on. */
  controllerManager?: boolean;
  /** Replaces the controllers that make a test wait. Default: if there are nodes. */
  ownControllers?: boolean;
  /** The range of the Services' addresses. */
  serviceCIDR?: string;
  /** More flags for kube-apiserver, each as `--name=value`. */
  apiServerFlags?: string[];
  /** Called at most once, if a program ends after the start and before `stop`. */
  onDeath?(message: string): void;
}

/** A network of the nodes' own, in which the control plane then runs. */
export interface NodeNetwork {
  /** The API server's. The host's loopback leads to it under the same number. */
  port: number;
  /** Where pods reach the API server. */
  address: string;
  env: NodeJS.ProcessEnv;
  enter(program: string, args: string[]): [string, string[]];
}

/** Adds nodes to a control plane, which then has a scheduler too. */
export interface Extension {
  /** More for the API server's certificate. */
  addresses?: string[];
  /** Before the API server starts. */
  prepare(components: Components, authority: Authority): Promise<NodeNetwork | undefined>;
  /** Once the API server is ready, while the controller manager starts. */
  start(components: Components, minor: number): Promise<void>;
  /** Once the controller manager is ready. */
  waitUntilReady(components: Components, probes: Probes): Promise<void>;
  describe(version: string, server: string): string;
  stop(): void;
}

/** The cluster works without kubectl, so not having one is no reason to fail. */
async function kubectlDirectories(options: FindOptions): Promise<string[]> {
  try {
    return [dirname((await findBinaries(["kubectl"], options)).kubectl)];
  } catch (error) {
    if (!(error instanceof UserError) || process.env.TEST_ASSET_KUBECTL) throw error;
    options.onProgress?.(`Commands will have no kubectl: ${error.message}`);
    return [];
  }
}

async function probing<T>(access: AdminAccess, work: (probes: Probes) => Promise<T>): Promise<T> {
  const probes = new Probes(access);
  return work(probes).finally(() => probes.close());
}

export async function startControlPlane(
  options: ControlPlaneOptions = {},
  extension?: Extension,
): Promise<LocalCluster> {
  const hasControllers = options.controllerManager ?? false;
  const hasNodes = extension !== undefined;
  const { ownControllers = hasNodes } = options;
  const names: BinaryName[] = ["etcd", "kube-apiserver"];
  if (hasControllers) names.push("kube-controller-manager");
  const binaries = await findBinaries(hasNodes ? [...names, "kube-scheduler"] : names, options);
  const binDirectories = await kubectlDirectories(options);
  const components = new Components(options);
  let network: NodeNetwork | undefined;
  const launch = (name: BinaryName, flags: string[]) =>
    network
      ? components.launch(name, ...network.enter(binaries[name], flags), { env: network.env })
      : components.launch(name, binaries[name], flags);
  const kubeconfig = join(components.folder.path, clusterFiles.kubeconfig);
  let controllers: OwnControllers | undefined;
  const stop = async () => {
    extension?.stop();
    await controllers?.stop();
    await components.stop();
  };
  const startNodes = async (version: string) => {
    const minor = Number(/\.(\d+)/.exec(version)?.[1] ?? Infinity);
    writeFileSync(join(components.folder.path, clusterFiles.schedulerConfig), JSON.stringify(schedulerConfig(minor)));
    await launch("kube-scheduler", schedulerFlags());
    await extension?.start(components, minor);
  };
  // Other flags, such as feature gates, can mean other roles.
  const roles = options.apiServerFlags
    ? undefined
    : new CachedRoles(binaries["kube-apiserver"], components.folder.path);
  const starting = new AbortController();
  let restoring: Promise<unknown> | undefined;
  let hasRoles = false;
  try {
    // The API server waits for etcd by itself, and etcd is up long before it asks.
    await launch("etcd", etcdFlags());
    restoring = roles?.restore(starting.signal).then((isDone) => (hasRoles = isDone));
    const [gates, authority] = await Promise.all([
      featureGateFlags(binaries, options.signal),
      writeServerCredentials(components.folder.path, extension?.addresses),
    ]);
    const admin = await authority.issueClient("admin", ["system:masters"]);
    network = await extension?.prepare(components, authority);
    const serve = async (port: number) => {
      const flags = apiServerFlags(port, hasControllers, hasNodes, options.serviceCIDR, network?.address);
      await launch("kube-apiserver", withUserFlags([...flags, ...gates], options.apiServerFlags));
      const access = { ...admin, server: `https://${loopback}:${port}`, authority: authority.certificate };
      writeKubeconfig(kubeconfig, access);
      return probing(access, async (probes) => {
        // Simulated nodes can use the second for which the server is idle. The controller manager would not.
        const isEarly = hasNodes && !network;
        await components.waitFor("kube-apiserver", (signal) => probes.apiServer(signal, isEarly && hasRoles));
        const version = await probes.version(options.signal);
        if (!hasRoles) await roles?.save(options.signal);
        if (isEarly) {
          await startNodes(version);
          await components.waitFor("kube-apiserver", (signal) => probes.apiServer(signal));
        }
        if (hasControllers) {
          const manager = "kube-controller-manager";
          await launch(manager, controllerManagerFlags(hasNodes, ownControllers));
          if (ownControllers) controllers = await launchOwnControllers(components, binaries[manager], options);
          if (hasNodes && !isEarly) await startNodes(version);
          await components.waitFor(manager, (signal) => probes.controllers(signal));
        }
        await extension?.waitUntilReady(components, probes);
        const bare = `local control plane ${version} (${names.join(", ")}) at ${access.server}`;
        return extension?.describe(version, access.server) ?? bare;
      });
    };
    const description = await (network ? serve(network.port) : onFreePort(serve));
    components.onDeath = options.onDeath;
    const cluster = { kubeconfig, description, binDirectories };
    if (options.keep)
      return { ...cluster, processes: components.processes, howToStop: components.release(), stop: async () => {} };
    return { ...cluster, untilCollecting: controllers?.untilCollecting, stop };
  } catch (error) {
    await stop();
    throw error;
  } finally {
    starting.abort();
    await restoring;
  }
}
