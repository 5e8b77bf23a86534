// A kind cluster from start to deletion, as kuttl runs one.
import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { findBinaries } from "../process/binaries/find.ts";
import { findOnPath } from "../process/path.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { shellJoin } from "../util/shell.ts";
import type { LocalCluster } from "./cluster.ts";
import { ClusterFolder } from "./folder.ts";
import { KindCli, type KindCliOptions } from "./kind-cli.ts";
import { type KindConfigOptions, prepareKindConfig, readKindConfig } from "./kind-config.ts";

export interface KindOptions extends KindConfigOptions, KindCliOptions {
  /** Images to load into every node. */
  containers: string[];
  keep: boolean;
}

export async function startKind(options: KindOptions): Promise<LocalCluster> {
  const { name, keep, onProgress, signal } = options;
  if (!/^[a-z0-9][a-z0-9.-]*$/.test(name)) {
    throw new UserError(`${JSON.stringify(name)} cannot name a kind cluster: use lower-case letters, digits, . and -`);
  }
  const ownConfig = options.config ? readKindConfig(options.config) : {};
  const binary = findOnPath("kind");
  if (!binary) {
    throw new UserError(
      "--start-kind needs the kind program on PATH: see https://kind.sigs.k8s.io. " +
        "--start-control-plane needs neither kind nor a container engine.",
    );
  }
  const kind = new KindCli(binary, options);
  if (await kind.exists()) {
    throw new UserError(
      `a kind cluster named ${name} already exists. Choose another name with --kind-context, ` +
        `test in that one without --start-kind, or remove it with: kind delete cluster --name ${name}`,
    );
  }
  const config = await prepareKindConfig(ownConfig, options);
  const folder = new ClusterFolder("kind", keep);
  const kubeconfig = join(folder.path, "kubeconfig");
  const remove = () => kind.delete().finally(() => folder.remove());
  try {
    onProgress?.(`Creating the kind cluster ${name}`);
    await kind.create(kubeconfig, config);
    chmodSync(kubeconfig, 0o600);
    for (const image of options.containers) await kind.load(image);
  } catch (error) {
    if (kind.isOurs && !signal?.aborted) await kind.exportLogs();
    await remove().catch((second) => onProgress?.(`Cannot delete the kind cluster ${name}: ${messageOf(second)}`));
    throw error;
  }

  const binDirectories = await findBinaries(["kubectl"], { offline: true }).then(
    ({ kubectl }) => [dirname(kubectl)],
    () => [],
  );
  if (keep) {
    kind.release();
    folder.release();
  }
  const byHand = [
    ["kind", "delete", "cluster", "--name", name, "--kubeconfig", kubeconfig],
    ["rm", "-rf", folder.path],
  ];
  let stopped: Promise<void> | undefined;
  return {
    kubeconfig,
    description: `kind cluster ${name}`,
    binDirectories,
    howToStop: keep ? byHand.map(shellJoin).join("; ") : undefined,
    stop() {
      stopped ??= kind.exportLogs().then(() => (keep ? undefined : remove()));
      return stopped;
    },
  };
}
