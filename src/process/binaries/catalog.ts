// The binaries that we can find and install, and where installed ones live.
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { UserError } from "../../util/errors.ts";
import { run } from "../child.ts";

interface Binary {
  /** Its conda-forge package, as a match spec. */
  conda(kubernetesVersion: string): string;
  /** Arguments that make it print its version and exit. */
  versionArgs: string[];
  /** Whether it has to be of the cluster's Kubernetes version. */
  isKubernetesServer?: boolean;
}

export const defaultKubernetesVersion = "1.34";
export const opaVersion = "1.17.0";

const testedPatch = (version: string) => (version === defaultKubernetesVersion ? "1.34.3" : version);

const kubernetesServer: Binary = {
  conda: (version) => `kubernetes-server=${testedPatch(version)}`,
  versionArgs: ["--version"],
  isKubernetesServer: true,
};

const binaries = {
  etcd: { conda: () => "etcd=3.4.16", versionArgs: ["--version"] },
  "kube-apiserver": kubernetesServer,
  "kube-controller-manager": kubernetesServer,
  "kube-scheduler": kubernetesServer,
  kubectl: { conda: (version) => `kubernetes-client=${testedPatch(version)}`, versionArgs: ["version", "--client"] },
  opa: { conda: () => `opa=${opaVersion}`, versionArgs: ["version"] },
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

/** `etcd, kubectl for Kubernetes 1.34`. opa is the same for any Kubernetes. */
export function describeBinaries(names: readonly BinaryName[], kubernetesVersion: string): string {
  return names.every((name) => name === "opa") ? "opa" : `${names.join(", ")} for Kubernetes ${kubernetesVersion}`;
}

export function satisfiesVersion(actual: string, wanted: string): boolean {
  return `${actual}.`.startsWith(`${wanted}.`);
}

/** The version that a binary prints, or undefined if it does not run here. */
export async function binaryVersion(name: BinaryName, file: string, signal?: AbortSignal): Promise<string | undefined> {
  const { code, output } = await run(file, catalog[name].versionArgs, { timeoutMs: 60_000, signal });
  return code === 0 ? /\d+\.\d+\.\d+/.exec(output)?.[0] : undefined;
}

function cacheDirectory(): string {
  const chosen = process.env.XDG_CACHE_HOME;
  if (chosen && isAbsolute(chosen)) return join(chosen, "seatrial");
  return join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache", "seatrial");
}

export function installDirectory(kubernetesVersion: string): string {
  return join(cacheDirectory(), `kubernetes-${kubernetesVersion}-${process.platform}-${process.arch}`);
}

/** The binaries that an installer must fetch. */
export interface InstallRequest {
  names: BinaryName[];
  /** The Kubernetes version: `1.34` or `1.34.3`. */
  version: string;
  /** An empty folder. Each binary goes here under its own name; other files are thrown away. */
  into: string;
  onProgress?(text: string): void;
  signal?: AbortSignal;
}
