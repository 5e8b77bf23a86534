// Starts the cluster that the settings ask for, if any.

import type { LocalCluster } from "../local/cluster.ts";
import { UserError } from "../util/errors.ts";
import type { ClusterChoice } from "./cluster-choice.ts";
import type { AccessFlags, StartFlags } from "./flags.ts";
import type { Session } from "./session.ts";

type Flags = StartFlags & AccessFlags;

/** The work gets nothing if the run uses the user's own cluster. */
export async function withStartedCluster<T>(
  choice: ClusterChoice,
  flags: Flags,
  session: Session,
  work: (local: LocalCluster | undefined) => Promise<T>,
): Promise<T> {
  const local = await start(choice, flags, session);
  try {
    return await work(local);
  } finally {
    await local?.stop();
    if (local?.howToStop && choice.skipClusterDelete) {
      session.tell(`the cluster is kept: KUBECONFIG=${local.kubeconfig}\nto remove it: ${local.howToStop}`);
    }
  }
}

async function start(choice: ClusterChoice, flags: Flags, session: Session): Promise<LocalCluster | undefined> {
  const asked = choice.startKIND
    ? "--start-kind"
    : choice.startControlPlane
      ? "--start-control-plane"
      : choice.local && "--local";
  if (!asked) {
    if (flags.nodes !== undefined || flags.kubernetesVersion !== undefined) {
      throw new UserError("--nodes and --kubernetes-version are for a cluster that the run starts; add --local");
    }
    return undefined;
  }
  if (flags.kubeconfig !== undefined || flags.context !== undefined) {
    throw new UserError(`this run starts its own cluster; to use --kubeconfig or --context, pass ${asked}=false`);
  }
  const common = { keep: choice.skipClusterDelete ?? false, onProgress: session.tell, signal: session.signal };
  if (choice.startKIND) {
    if (choice.kubernetesVersion) session.warn("kind takes its Kubernetes version from its own config");
    const { startKind } = await import("../local/kind.ts");
    return startKind({
      ...common,
      name: choice.kindContext || "kind",
      config: choice.kindConfig || undefined,
      containers: choice.kindContainers ?? [],
      nodeCache: choice.kindNodeCache ?? false,
      verbosity: flags.v ?? 0,
      artifactsDir: session.artifactsDir,
    });
  }
  const attach = (program: string, text: string) =>
    session.emit({ type: "log", kind: "output", text: text.trimEnd().replace(/^/gm, `${program}: `) });
  const { nodes, kubernetesVersion } = choice;
  const options = {
    ...common,
    kubernetesVersion,
    offline: flags.offline,
    onOutput: choice.attachControlPlaneOutput ? attach : undefined,
    onDeath: (message: string) => session.stop(new UserError(message)),
  };
  if (choice.startControlPlane) return (await import("../local/control-plane.ts")).startControlPlane(options);
  const kept = await (await import("../local/kept.ts")).findKeptCluster(undefined, { nodes, kubernetesVersion });
  return kept ?? (await import("../local/local-cluster.ts")).startLocalCluster({ ...options, nodes });
}
