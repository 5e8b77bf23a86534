// The local cluster with a real node: the stock kubelet, kube-proxy, containerd and CoreDNS, in namespaces.

import { accessSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { birthOf } from "../../process/identity.ts";
import type { LocalCluster } from "../cluster.ts";
import type { Components } from "../components.ts";
import { type ControlPlaneOptions, type Extension, startControlPlane } from "../control-plane.ts";
import type { Authority } from "../pki.ts";
import type { Probes } from "../readiness.ts";
import { findNodeBinaries, type NodeBinaries } from "./binaries.ts";
import { addressIn } from "./cidr.ts";
import { writeNodeFiles } from "./files.ts";
import { NodeHandle } from "./handle.ts";
import { removalOf } from "./ids.ts";
import { clusterDomain, nodeAddress, nodeEnvironment, nodeFiles, nodeServiceCIDR } from "./layout.ts";
import { findInit, namespacesCommand } from "./namespaces.ts";
import { type HostPort, holdHostPort } from "./relay.ts";
import { requireContainers } from "./requirements.ts";
import { chooseSnapshotter, startRuntime } from "./runtime.ts";
import { inConfig, kubeletFlags, kubeProxyFlags } from "./settings.ts";
import { openWayOut } from "./way-out.ts";

export interface NodeClusterOptions extends ControlPlaneOptions {
  isClosed?: boolean;
}

// A Go program that panics exits with 2. On kind, systemd restarts the kubelet.
const restartOnPanic = 'while :; do "$0" "$@"; code=$?; [ $code = 2 ] || exit $code; sleep 1; done';

const identityOf = (pid: number) => ({ pid, birth: birthOf(pid) ?? "" });

class RealNode implements Extension {
  readonly addresses: string[];
  node!: NodeHandle;
  #runtime?: Promise<void>;

  constructor(
    private readonly binaries: NodeBinaries,
    private readonly hostPort: HostPort,
    private readonly serviceCIDR: string,
    private readonly options: NodeClusterOptions,
  ) {
    this.addresses = [nodeAddress, addressIn(serviceCIDR, 1)];
  }

  async prepare(components: Components, authority: Authority) {
    const { binaries, hostPort, serviceCIDR } = this;
    const { port } = hostPort;
    const folder = components.folder.path;
    await writeNodeFiles(folder, { authority, port, serviceCIDR });
    components.folder.removeWith(removalOf(folder));
    const root = join(folder, nodeFiles.root);
    const [program = "", ...args] = namespacesCommand({ root, binaries, serviceCIDR });
    const owner = await components.launch("node", program, args, { env: nodeEnvironment });
    let init: number | undefined;
    await components.waitFor("node", async () => {
      init = findInit(owner);
      if (!init) throw new Error("its namespaces are not set up");
    });
    const record = { owner: identityOf(owner), init: identityOf(init ?? 0), port, snapshotter: "" };
    const node = new NodeHandle(folder, record);
    this.node = node;
    await hostPort.relayTo(node, components);
    // This goes on while the API server starts.
    this.#runtime = this.#startRuntime(components);
    this.#runtime.catch(() => {});
    return { port, address: nodeAddress, env: nodeEnvironment, enter: node.inNetwork.bind(node) };
  }

  async #startRuntime(components: Components): Promise<void> {
    const { node, options } = this;
    node.record.snapshotter = await chooseSnapshotter(node, options.signal);
    const wayOut = options.isClosed ? "isolateControllers is set" : openWayOut(node, components, options);
    [node.record.noWayOut] = await Promise.all([wayOut, startRuntime(node, components, options.signal)]);
    node.save();
  }

  async start(components: Components, minor: number) {
    const { node, options } = this;
    await this.#runtime;
    // The build puts this entry beside every other file.
    const agent = fileURLToPath(new URL("seatrial-node-agent.js", import.meta.url));
    await components.launch("agent", process.execPath, [
      agent,
      this.serviceCIDR,
      ...(options.offline ? ["offline"] : []),
    ]);
    // The others back off for seconds if they start before what the agent makes.
    await components.waitFor("agent", async () => accessSync(join(node.folder, nodeFiles.mirror)));
    const inNode = (name: string, flags: string[]) => components.launch(name, ...node.inNode(name, flags));
    await components.launch("kubelet", ...node.inNode("sh", ["-c", restartOnPanic, "kubelet", ...kubeletFlags(minor)]));
    await inNode("kube-proxy", kubeProxyFlags);
    await inNode("coredns", ["-conf", inConfig(node.record.noWayOut ? "Corefile.closed" : "Corefile")]);
  }

  async waitUntilReady(components: Components, probes: Probes) {
    const { node } = this;
    const until = (name: string, condition: string, missing: string) =>
      components.waitFor(name, async (signal) => {
        const script = `for _ in $(seq 20); do ${condition} && exit; sleep 0.05; done; echo ${missing}; exit 1`;
        await node.run(["sh", "-c", script], { signal });
      });
    await components.waitFor("kubelet", (signal) => probes.nodes(1, signal));
    await until("kube-proxy", "iptables -t nat -S KUBE-SERVICES 2>&1 | grep -q kube-dns", "no Service is routed");
    await until("coredns", `getent hosts kubernetes.default.svc.${clusterDomain}.`, "no name is known");
  }

  describe(version: string, server: string): string {
    const { noWayOut } = this.node.record;
    return `local cluster ${version} at ${server}, with a real node${noWayOut ? `; pods have no way out (${noWayOut})` : ""}`;
  }

  stop(): void {
    this.hostPort.close();
  }
}

export async function startNodeCluster(options: NodeClusterOptions = {}): Promise<LocalCluster> {
  const { serviceCIDR = nodeServiceCIDR } = options;
  await requireContainers(options.signal);
  const binaries = await findNodeBinaries(options);
  const extension = new RealNode(binaries, await holdHostPort(), serviceCIDR, options);
  try {
    const cluster = await startControlPlane({ ...options, serviceCIDR, controllerManager: true }, extension);
    return { ...cluster, node: extension.node };
  } finally {
    extension.stop();
  }
}
