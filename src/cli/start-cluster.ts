// Starts the cluster that the settings ask for, if any.
import { UserError } from "../data/errors.ts";
import type { SuiteFields } from "../formats/kuttl/schema.ts";
import type { LocalCluster } from "../local/cluster.ts";
import type { AccessFlags, StartFlags } from "./flags.ts";
import type { Session } from "./session.ts";

export async function startCluster(
  fields: SuiteFields,
  flags: StartFlags & AccessFlags,
  session: Session,
): Promise<LocalCluster | undefined> {
  if (!fields.startControlPlane && !fields.startKIND) return undefined;
  if (flags.kubeconfig !== undefined || flags.context !== undefined) {
    const flag = fields.startKIND ? "--start-kind" : "--start-control-plane";
    throw new UserError(`this run starts its own cluster; to use --kubeconfig or --context, pass ${flag}=false`);
  }
  const common = { keep: fields.skipClusterDelete ?? false, onProgress: session.tell, signal: session.signal };
  if (fields.startKIND) {
    const { startKind } = await import("../local/kind.ts");
    return startKind({
      ...common,
      name: fields.kindContext || "kind",
      config: fields.kindConfig || undefined,
      containers: fields.kindContainers ?? [],
      nodeCache: fields.kindNodeCache ?? false,
      verbosity: flags.v ?? 0,
      artifactsDir: fields.artifactsDir || ".",
    });
  }
  const { startControlPlane } = await import("../local/control-plane.ts");
  const attach = (program: string, text: string) =>
    session.emit({ type: "log", kind: "output", text: text.trimEnd().replace(/^/gm, `${program}: `) });
  return startControlPlane({
    ...common,
    offline: flags.offline,
    onOutput: fields.attachControlPlaneOutput ? attach : undefined,
    onDeath: (message) => session.stop(new UserError(message)),
  });
}
