import type { StartedCluster } from "../config/run-config.ts";
import type { LocalCluster } from "../local/cluster.ts";
import { UserError } from "../util/errors.ts";
import { inPhase } from "./phase.ts";
import type { Session } from "./session.ts";

/** A run, or the series of runs that --watch makes. */
export type ClusterOwner = Pick<Session, "config" | "ui" | "signal" | "emit" | "stop" | "defer">;

/** Gives nothing if the run uses the user's own cluster, or none. */
export async function startCluster(session: ClusterOwner): Promise<LocalCluster | undefined> {
  const { cluster } = session.config;
  if (cluster.type === "existing" || cluster.type === "none") return undefined;
  const local = await inPhase(session, "starting the cluster", () => start(cluster, session)).catch((error) => {
    if (cluster.apiServerFlags && error instanceof UserError && error.message.includes("kube-apiserver "))
      throw new UserError(
        `${error.message}\nCheck controlPlaneArgs: the server was given ${namesOf(cluster.apiServerFlags)}`,
      );
    throw error;
  });
  session.defer(async () => {
    await local.stop();
    if (local.howToStop && cluster.keep)
      session.ui.tell(`the cluster is kept: KUBECONFIG=${local.kubeconfig}\nto remove it: ${local.howToStop}`);
  });
  return local;
}

/** Their values may be secret. */
const namesOf = (flags: string[]) => flags.map((flag) => flag.split("=")[0]).join(" ");

async function start(cluster: StartedCluster, session: ClusterOwner): Promise<LocalCluster> {
  const { type, keep = false, nodes, kubernetesVersion, apiServerFlags } = cluster;
  const { config, ui, signal } = session;
  const common = { keep, onProgress: ui.tell, signal };
  if (type === "kind") {
    const { startKind } = await import("../local/kind.ts");
    return startKind({ ...common, ...cluster.kind, artifactsDir: config.output.reports.directory });
  }
  const attach = (program: string, text: string) =>
    session.emit({ type: "log", kind: "output", text: text.trimEnd().replace(/^/gm, `${program}: `) });
  const options = {
    ...common,
    kubernetesVersion,
    apiServerFlags,
    offline: config.offline,
    onOutput: cluster.attachOutput ? attach : undefined,
    onDeath: (message: string) => session.stop(new UserError(message)),
  };
  if (type === "control-plane") return (await import("../local/control-plane.ts")).startControlPlane(options);
  const serviceCIDR = cluster.serviceCIDR ?? (await import("./service-range.ts")).serviceCIDRFor(config);
  const { containers = false, isClosed } = cluster;
  const wanted = { nodes, kubernetesVersion, serviceCIDR, containers, isClosed };
  const kept =
    cluster.isFresh || apiServerFlags
      ? undefined
      : await (await import("../local/kept.ts")).findKeptCluster(undefined, wanted);
  return kept ?? (await import("../local/local-cluster.ts")).startLocalCluster({ ...options, ...wanted });
}
