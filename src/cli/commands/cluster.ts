// `cluster up`, `down` and `status`.

import { bringDown, bringUp, type KeepOptions, type KeptStatus, keptClusterStatus } from "../../local/kept.ts";
import { Interrupted } from "../../process/interrupted.ts";
import { UserError } from "../../util/errors.ts";
import { exitCodeForSignal, exitCodes } from "../exit.ts";
import { onInterrupt } from "../interrupts.ts";

type ClusterFlags = Partial<
  Pick<KeepOptions, "name" | "nodes" | "serviceCIDR" | "kubernetesVersion" | "offline" | "containers">
> & {
  loadImages?: string[];
  json?: boolean;
};

const tell = (text: string) => void process.stderr.write(`${text}\n`);

async function interruptibly(flags: ClusterFlags, work: (options: KeepOptions) => Promise<void>): Promise<number> {
  const controller = new AbortController();
  onInterrupt((reason) => controller.abort(reason));
  try {
    await work({ name: "default", ...flags, onProgress: tell, signal: controller.signal });
    return exitCodes.passed;
  } catch (error) {
    const { reason } = controller.signal;
    if (reason instanceof Interrupted) return exitCodeForSignal(reason.signal);
    throw error;
  }
}

export function up(flags: ClusterFlags): Promise<number> {
  return interruptibly(flags, async (options) => {
    const { loadImages: images = [] } = flags;
    if (images.length > 0 && flags.containers === false) throw new UserError("--load-image needs --containers");
    const containers = flags.containers ?? (images.length > 0 || undefined);
    const { description, kubeconfig, node } = await bringUp({ ...options, containers });
    if (node && images.length > 0)
      await (await import("../../local/node/images/load.ts")).loadImages(images, node, options);
    tell(`Up: ${description}`);
    console.log(kubeconfig);
  });
}

export function down(flags: ClusterFlags): Promise<number> {
  return interruptibly(flags, async (options) => {
    tell((await bringDown(options)) ? `Removed the cluster ${flags.name}` : `The cluster ${flags.name} is not up`);
  });
}

function formatStatus({ name, state, problems, description, kubeconfig, logs, nodes }: KeptStatus): string {
  const states = nodes.map((node) => `${node.name} ${node.ready ? "Ready" : "NotReady"}`).join(", ");
  const details = Object.entries({ cluster: description, nodes: states, kubeconfig, logs });
  return [
    `The cluster ${name} is ${state}${problems.length > 0 ? `: ${problems.join("; ")}` : ""}`,
    ...details.flatMap(([label, text]) => (text ? `  ${label.padEnd(11)} ${text}` : [])),
  ].join("\n");
}

export async function status({ name = "default", json }: ClusterFlags): Promise<number> {
  const found = await keptClusterStatus(name);
  console.log(json ? JSON.stringify(found, null, 2) : formatStatus(found));
  return found.state === "up" ? exitCodes.passed : exitCodes.failed;
}
