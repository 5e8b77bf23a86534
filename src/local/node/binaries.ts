// The programs of a real node. Each is static or needs only the system's libraries.
import { type FindOptions, findBinaries } from "../../process/binaries/find.ts";
import { UserError } from "../../util/errors.ts";

export const nodeBinaryNames = [
  "kubelet",
  "kube-proxy",
  "containerd",
  "containerd-shim-runc-v2",
  "ctr",
  "runc",
  "coredns",
  "ptp",
  "host-local",
  "loopback",
  "portmap",
] as const;

export type NodeBinaries = Record<(typeof nodeBinaryNames)[number], string>;

export async function findNodeBinaries(options: FindOptions): Promise<NodeBinaries> {
  // The API server decides the version of the kubelet and kube-proxy.
  const { "kube-apiserver": _, ...binaries } = await findBinaries(["kube-apiserver", ...nodeBinaryNames], options);
  return binaries;
}

/** A node runs without pasta, so not having it is no reason to fail. It must be started under the name `pasta`. */
export async function findPasta(options: FindOptions): Promise<string | undefined> {
  try {
    return (await findBinaries(["pasta"], options)).pasta;
  } catch (error) {
    if (options.signal?.aborted || !(error instanceof UserError)) throw error;
    options.onProgress?.(error.message);
    return undefined;
  }
}
