// Local clusters that are kept between runs: finding, starting, examining and removing them.

import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { getString } from "../data/json.ts";
import { localNodes } from "../data/local-node.ts";
import { nameOf } from "../data/objects.ts";
import { simulatedNodes } from "../data/simulated.ts";
import { Client } from "../kube/client.ts";
import { Connection } from "../kube/connection/connection.ts";
import { loadAccess } from "../kube/connection/kubeconfig.ts";
import { parseKubernetesVersion, satisfiesVersion } from "../process/binaries/catalog.ts";
import type { FindOptions } from "../process/binaries/find.ts";
import { birthOf, isAlive } from "../process/identity.ts";
import { signalProcess } from "../process/tree.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { sleep, withTimeout } from "../util/time.ts";
import { count } from "../util/words.ts";
import type { LocalCluster } from "./cluster.ts";
import { defaultName, type KeptProcess, type KeptRecord, KeptState } from "./kept-state.ts";
import { checkNodeCount, startLocalCluster } from "./local-cluster.ts";
import { withLock } from "./lock.ts";
import { NodeHandle } from "./node/handle.ts";
import { nodeServiceCIDR } from "./node/layout.ts";
import { defaultServiceCIDR } from "./ranges.ts";
import { isReady } from "./readiness.ts";

export interface KeptStatus {
  name: string;
  state: "up" | "unhealthy" | "down";
  /** Why it is not up. */
  problems: string[];
  description?: string;
  kubeconfig?: string;
  /** The folder of its logs. */
  logs?: string;
  kubernetesVersion?: string;
  programs: { name: string; pid: number; running: boolean }[];
  nodes: { name: string; ready: boolean }[];
}

export interface KeepOptions extends FindOptions {
  name?: string;
  nodes?: number;
  serviceCIDR?: string;
  containers?: boolean;
  isClosed?: boolean;
}

const answerMs = 15_000;

const downCommand = (name: string) => `seatrial cluster down${name === defaultName ? "" : ` --name ${name}`}`;

async function askServer(kubeconfig: string, { containers }: KeptRecord) {
  const nodes = containers ? localNodes : simulatedNodes;
  const client = new Client(new Connection(loadAccess({ kubeconfig }), { env: {} }));
  return withTimeout(answerMs, undefined, (signal) =>
    Promise.all([client.send("GET", "/version", { signal }), client.list(nodes, signal)]),
  ).finally(() => client.connection.close());
}

async function examine({ name, kubeconfig }: KeptState, record: KeptRecord | undefined): Promise<KeptStatus> {
  const programs = (record?.programs ?? []).map((one) => ({ name: one.name, pid: one.pid, running: isAlive(one) }));
  if (!record || !programs.some(({ running }) => running)) {
    const problems = record ? ["all of its processes have exited"] : [];
    return { name, state: "down", problems, programs: [], nodes: [] };
  }
  const problems = programs.filter(({ running }) => !running).map((one) => `${one.name} has ended`);
  const { description, folder: logs } = record;
  const status: KeptStatus = { name, state: "unhealthy", problems, description, kubeconfig, logs, programs, nodes: [] };
  if (problems.length > 0) return status;
  try {
    const [version, { objects: nodes }] = await askServer(kubeconfig, record);
    status.kubernetesVersion = getString(version, "gitVersion");
    status.nodes = nodes.map((node) => ({ name: nameOf(node), ready: isReady(node) }));
    if (!status.nodes.some(({ ready }) => ready)) problems.push("no node is ready");
  } catch (error) {
    problems.push(`the API server does not answer: ${messageOf(error)}`);
  }
  return { ...status, state: problems.length > 0 ? "unhealthy" : "up" };
}

export function keptClusterStatus(name?: string): Promise<KeptStatus> {
  const state = new KeptState(name);
  return examine(state, state.read());
}

function asCluster({ kubeconfig }: KeptState, record: KeptRecord): LocalCluster {
  const { description, binDirectories, containers, folder } = record;
  return {
    kubeconfig,
    description: `kept ${description}`,
    binDirectories,
    ...(containers ? { node: NodeHandle.find(folder) } : { simulated: true }),
    isKept: true,
    stop: async () => {},
  };
}

/** Nothing unless the cluster is up and, where `wanted` says, has those nodes, that version and that range. */
export async function findKeptCluster(name?: string, wanted: Wanted = {}): Promise<LocalCluster | undefined> {
  const state = new KeptState(name);
  const record = state.read();
  const status = await examine(state, record);
  return record && status.state === "up" && !mismatch(status, record, wanted) ? asCluster(state, record) : undefined;
}

type Wanted = Pick<KeepOptions, "nodes" | "kubernetesVersion" | "serviceCIDR" | "containers" | "isClosed">;

function mismatch(status: KeptStatus, record: KeptRecord, wanted: Wanted): string | undefined {
  const { nodes, kubernetesVersion, serviceCIDR = record.serviceCIDR } = wanted;
  if (wanted.containers !== undefined && wanted.containers !== (record.containers ?? false))
    return record.containers ? "a real node, not simulated ones" : "simulated nodes, which run no containers";
  if (wanted.isClosed && record.containers && !NodeHandle.find(record.folder)?.record.noWayOut) return "a way out";
  if (serviceCIDR !== record.serviceCIDR) return `Services in ${record.serviceCIDR}, not ${serviceCIDR}`;
  if (nodes !== undefined && nodes !== status.nodes.length)
    return `${count(status.nodes.length, "node")}, not ${nodes}`;
  const actual = /\d+\.\d+\.\d+/.exec(status.kubernetesVersion ?? "")?.[0] ?? "";
  const version = kubernetesVersion && parseKubernetesVersion(kubernetesVersion);
  return version && !satisfiesVersion(actual, version) ? `Kubernetes ${actual}, not ${version}` : undefined;
}

async function killProcesses(programs: KeptProcess[]): Promise<void> {
  for (const { pid } of programs.filter(isAlive)) signalProcess(-pid, "SIGKILL");
  const deadline = performance.now() + answerMs;
  for (let left = programs.find(isAlive); left; left = programs.find(isAlive)) {
    if (performance.now() > deadline) throw new UserError(`cannot end ${left.name}, process ${left.pid}`);
    await sleep(10);
  }
}

function locked<T>(state: KeptState, { onProgress, signal }: KeepOptions, work: () => Promise<T>): Promise<T> {
  state.makeDirectory();
  const onWait = (pid: number) => onProgress?.(`Waiting for process ${pid}, which is starting or removing the cluster`);
  return withLock(state.directory, { onWait, signal }, work);
}

/** Starts the cluster unless it is up. One that has lost a program is replaced. */
export async function bringUp(options: KeepOptions): Promise<LocalCluster> {
  const state = new KeptState(options.name);
  const { containers, serviceCIDR = containers ? nodeServiceCIDR : defaultServiceCIDR, onProgress } = options;
  checkNodeCount(options);
  if (options.kubernetesVersion !== undefined) parseKubernetesVersion(options.kubernetesVersion);
  return locked(state, options, async () => {
    const old = state.read();
    const status = await examine(state, old);
    if (old?.programs.every(isAlive)) {
      const difference = status.state === "up" && mismatch(status, old, options);
      if (status.state === "up" && !difference) return asCluster(state, old);
      const trouble = difference ? `is up with ${difference}` : `is unhealthy: ${status.problems.join("; ")}`;
      throw new UserError(`the cluster ${state.name} ${trouble}. Remove it first with: ${downCommand(state.name)}`);
    }
    if (old) onProgress?.(`Replacing the cluster ${state.name} with an empty one: ${status.problems.join("; ")}`);
    await killProcesses(old?.programs ?? []);
    await state.clear();
    const cluster = await startLocalCluster({ ...options, keep: true, keepIn: state.directory });
    const programs = Object.entries(cluster.processes ?? {}).map(([name, pid]) => ({
      name,
      pid,
      birth: birthOf(pid) ?? "",
    }));
    const { description, binDirectories, kubeconfig } = cluster;
    const record = { description, folder: dirname(kubeconfig), binDirectories, serviceCIDR, containers, programs };
    try {
      state.write(record, kubeconfig);
    } catch (error) {
      await killProcesses(programs);
      await state.clear();
      throw new UserError(`cannot record the cluster in ${state.directory}: ${messageOf(error)}`);
    }
    return asCluster(state, record);
  });
}

/** Says whether there was anything to remove. */
export async function bringDown(options: KeepOptions): Promise<boolean> {
  const state = new KeptState(options.name);
  if (!existsSync(state.directory)) return false;
  return locked(state, options, async () => {
    const record = state.read();
    await killProcesses(record?.programs ?? []);
    await state.clear();
    return record !== undefined;
  });
}
