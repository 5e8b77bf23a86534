// The API server's features that an old etcd cannot carry.
import { binaryVersion, compareVersions } from "../process/binaries/catalog.ts";

type Binaries = Record<"etcd" | "kube-apiserver", string>;

const isBefore = (version: string, other: string) => compareVersions(version, other) < 0;

/** As the API server judges it. */
export const reportsProgress = (etcd: string): boolean =>
  !isBefore(etcd, "3.4.31") && (isBefore(etcd, "3.5.0") || !isBefore(etcd, "3.5.13"));

/**
 * With WatchList, on by default in 1.32 and from 1.34, a watch without a resourceVersion waits for its kind's cache to
 * reach etcd's revision. Unless etcd reports progress, that of a quiet kind never does, and the watch fails.
 */
export async function featureGateFlags(binaries: Binaries, signal?: AbortSignal): Promise<string[]> {
  const etcd = await binaryVersion("etcd", binaries.etcd, signal);
  if (!etcd || reportsProgress(etcd)) return [];
  const server = await binaryVersion("kube-apiserver", binaries["kube-apiserver"], signal);
  return !server || isBefore(server, "1.32") ? [] : ["--feature-gates=WatchList=false"];
}
