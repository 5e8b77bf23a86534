// A real node sees each of its binaries alone, with nothing of the host but the system's libraries.
import { statSync } from "node:fs";
import { dirname, join } from "node:path";
import { run } from "../child.ts";
import { findOnPath } from "../path.ts";
import { type BinaryName, binaryNames, catalog } from "./catalog.ts";

async function needsOnlySystemLibraries(file: string, signal?: AbortSignal): Promise<boolean> {
  const ldd = findOnPath("ldd", "/usr/bin:/bin");
  if (!ldd) return false;
  const { output } = await run(ldd, [file], { env: { LC_ALL: "C", LD_LIBRARY_PATH: "" }, timeoutMs: 60_000, signal });
  return !/=> (?!\/usr\/lib|\/lib)/.test(output);
}

/** Whether a real node can use a binary that is on PATH. True of any that is not for a node. */
export async function suitsNode(name: BinaryName, file: string, signal?: AbortSignal): Promise<boolean> {
  const { isNodePart, debian } = catalog[name];
  if (!isNodePart && name !== "kubelet" && name !== "kube-proxy") return true;
  // The programs of one package are used together or not at all: containerd needs its own shim, and a lone `portmap` is
  // some other program.
  const siblings = debian ? binaryNames.filter((other) => catalog[other].debian === debian) : [name];
  const isWhole = siblings.every((other) => findOnPath(other) === join(dirname(file), other));
  const isForAll = (statSync(file).mode & 0o005) === 0o005;
  return isWhole && isForAll && (await needsOnlySystemLibraries(file, signal));
}
