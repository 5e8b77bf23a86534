// The binaries that we can find and install, and where installed ones live.
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { UserError } from "../../util/errors.ts";
import { run } from "../child.ts";

interface Binary {
  /** Its conda-forge package, as a match spec, unless there is none for this platform. */
  conda?(kubernetesVersion: string): string | undefined;
  /** Its package in Debian and Ubuntu. */
  debian?: string;
  /** Arguments that make it print its version and exit. Default: `--version`. */
  versionArgs?: string[];
  /** Whether it has to be of the cluster's Kubernetes version. */
  isKubernetesServer?: boolean;
  /** A part of a real node that is the same for any Kubernetes. */
  isNodePart?: boolean;
  /** The oldest version that will do. */
  minimum?: string;
}

export const defaultKubernetesVersion = "1.34";
export const opaVersion = "1.17.0";

/** As Go names it. */
export const platform = () => `${process.platform}-${process.arch === "x64" ? "amd64" : process.arch}`;

const testedPatch = (version: string) => (version === defaultKubernetesVersion ? "1.34.3" : version);

function kubernetes(condaPackage: string): Binary {
  // conda-forge's recipe has skipped the other platforms since before 1.30.
  const isBuilt = (version: string) =>
    ["linux-amd64", "darwin-arm64"].includes(platform()) || compareVersions(version, "1.30") < 0;
  return {
    conda: (version) => (isBuilt(version) ? `${condaPackage}=${testedPatch(version)}` : undefined),
    isKubernetesServer: true,
  };
}

const containerd: Binary = { debian: "containerd", isNodePart: true, minimum: "1.6.0" };
const cniPlugin: Binary = { conda: () => "cni-plugins=1.3.0", debian: "containernetworking-plugins", isNodePart: true };

const binaries = {
  etcd: { conda: () => "etcd=3.4.16" },
  "kube-apiserver": kubernetes("kubernetes-server"),
  "kube-controller-manager": kubernetes("kubernetes-server"),
  "kube-scheduler": kubernetes("kubernetes-server"),
  kubectl: { ...kubernetes("kubernetes-client"), isKubernetesServer: false, versionArgs: ["version", "--client"] },
  opa: { conda: () => `opa=${opaVersion}`, versionArgs: ["version"] },
  kubelet: kubernetes("kubernetes-node"),
  "kube-proxy": kubernetes("kubernetes-node"),
  containerd,
  "containerd-shim-runc-v2": { ...containerd, versionArgs: ["-v"] },
  ctr: containerd,
  // conda-forge's runc needs a library of its environment.
  runc: { debian: "runc", isNodePart: true, minimum: "1.1.0" },
  // Older ones watch an EndpointSlice API that Kubernetes no longer serves.
  coredns: { conda: () => "coredns=1.8.4", isNodePart: true, minimum: "1.8.4" },
  ptp: cniPlugin,
  "host-local": cniPlugin,
  loopback: cniPlugin,
  portmap: cniPlugin,
  pasta: { conda: () => "passt=2025_06_11.0293c6f", debian: "passt", isNodePart: true },
} satisfies Record<string, Binary>;

export type BinaryName = keyof typeof binaries;
export const catalog: Record<BinaryName, Binary> = binaries;
export const binaryNames = Object.keys(binaries) as BinaryName[];

/** `1.34` or `1.34.3`, from those or `v1.34.3` or `1.34.x`. */
export function parseKubernetesVersion(text: string): string {
  const version = /^v?(1\.\d+(?:\.\d+)?)(?:\.x)?$/i.exec(text.trim())?.[1];
  if (!version) throw new UserError(`${JSON.stringify(text)} is not a Kubernetes version: write it as 1.34 or 1.34.3`);
  return version;
}

/** `etcd, kubectl for Kubernetes 1.34`, or just the names of those that are the same for any Kubernetes. */
export function describeBinaries(names: readonly BinaryName[], kubernetesVersion: string): string {
  const isForAny = names.every((name) => name === "opa" || catalog[name].isNodePart);
  return `${names.join(", ")}${isForAny ? "" : ` for Kubernetes ${kubernetesVersion}`}`;
}

export const compareVersions = new Intl.Collator("en", { numeric: true }).compare;

export const minorOf = (version: string) => version.split(".", 2).join(".");

export function satisfiesVersion(actual: string, wanted: string): boolean {
  return `${actual}.`.startsWith(`${wanted}.`);
}

/** The version that a binary prints: empty if it prints none, and undefined if it does not run here. */
export async function binaryVersion(name: BinaryName, file: string, signal?: AbortSignal): Promise<string | undefined> {
  const { code, output } = await run(file, catalog[name].versionArgs ?? ["--version"], { timeoutMs: 60_000, signal });
  return code === 0 ? (/\d+\.\d+\.\d+/.exec(output)?.[0] ?? "") : undefined;
}

export function isNewEnough(name: BinaryName, version: string): boolean {
  return compareVersions(version, catalog[name].minimum ?? "") >= 0;
}

export function cacheDirectory(): string {
  const chosen = process.env.XDG_CACHE_HOME;
  if (chosen && isAbsolute(chosen)) return join(chosen, "seatrial");
  return join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache", "seatrial");
}

export function installDirectory(kubernetesVersion: string): string {
  return join(cacheDirectory(), `kubernetes-${kubernetesVersion}-${process.platform}-${process.arch}`);
}

export function cachedFile(name: BinaryName, kubernetesVersion: string): string {
  // kubectl's folder goes on the PATH of commands, where a runc or ctr of ours has no business.
  const nodeParts = join(cacheDirectory(), `node-${process.platform}-${process.arch}`);
  return join(catalog[name].isNodePart ? nodeParts : installDirectory(kubernetesVersion), name);
}
