import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../util/errors.ts";
import { findOnPath, isExecutable } from "../path.ts";
import {
  type BinaryName,
  binaryVersion,
  cachedFile,
  catalog,
  defaultKubernetesVersion,
  describeBinaries,
  isNewEnough,
  minorOf,
  parseKubernetesVersion,
  satisfiesVersion,
} from "./catalog.ts";
import { suitsNode } from "./own-node.ts";

export type { BinaryName };

export interface FindOptions {
  /** Forbids installing. */
  offline?: boolean;
  /** `1.34` or `1.34.3`. Without it, any API server that is found will do. */
  kubernetesVersion?: string;
  onProgress?(text: string): void;
  signal?: AbortSignal;
}

const kubebuilderDirectory = "/usr/local/kubebuilder/bin";

function variableFor(name: BinaryName): string {
  return `TEST_ASSET_${name.toUpperCase().replaceAll("-", "_")}`;
}

/** The file that the user's environment names, and the variable that names it. */
function chosenByVariable(name: BinaryName): { file: string; variable: string } | undefined {
  const variable = variableFor(name);
  const value = process.env[variable];
  if (value) {
    const file = value.includes("/") ? resolve(value) : findOnPath(value);
    if (!file || !isExecutable(file)) throw new UserError(`${variable} is ${value}, which is not an executable file`);
    return { file, variable };
  }
  const assets = process.env.KUBEBUILDER_ASSETS;
  if (!assets) return undefined;
  if (!existsSync(`${assets}/.`)) {
    throw new UserError(`KUBEBUILDER_ASSETS is ${assets}, which is not a folder`);
  }
  // envtest's folders hold no controller manager or scheduler, so one that is absent is looked for elsewhere.
  const file = resolve(assets, name);
  return isExecutable(file) ? { file, variable: "KUBEBUILDER_ASSETS" } : undefined;
}

/** Looks for the user's own binary, everywhere but in the cache. One that a variable names has only to be as `asked`. */
async function findOwn(name: BinaryName, asked: string | undefined, wanted: string | undefined, signal?: AbortSignal) {
  const { isKubernetesServer, minimum } = catalog[name];
  const fits = async (file: string, kubernetes?: string) => {
    if (!minimum && !(isKubernetesServer && kubernetes)) return true;
    const actual = (await binaryVersion(name, file, signal)) ?? "";
    return minimum ? isNewEnough(name, actual) : satisfiesVersion(actual, kubernetes ?? "");
  };
  const chosen = chosenByVariable(name);
  if (chosen) {
    if (await fits(chosen.file, asked)) return chosen.file;
    const needed = minimum ? `version ${minimum} or later` : `Kubernetes ${asked}`;
    throw new UserError(`${chosen.variable} gives ${chosen.file}, which is not of ${needed}`);
  }
  const candidates = [join(kubebuilderDirectory, name), findOnPath(name)];
  for (const file of candidates) {
    if (!file || !isExecutable(file)) continue;
    if (!(await suitsNode(name, file, signal))) continue;
    if (await fits(file, wanted)) return file;
  }
  return undefined;
}

/** The cache's copies, installed if need be. */
export async function cachedBinaries<Name extends BinaryName>(
  names: readonly Name[],
  options: FindOptions = {},
): Promise<Record<Name, string>> {
  const version = parseKubernetesVersion(options.kubernetesVersion ?? defaultKubernetesVersion);
  const missing = names.filter((name) => !isExecutable(cachedFile(name, version)));
  if (missing.length > 0) {
    if (options.offline) {
      throw new UserError(
        `cannot find ${describeBinaries(missing, version)}, and --offline forbids installing. Run once ` +
          `without --offline, or point PATH, KUBEBUILDER_ASSETS or ${missing.map(variableFor).join(", ")} at your own.`,
      );
    }
    const { install } = await import("./install.ts");
    await install(missing, version, options);
  }
  return Object.fromEntries(names.map((name) => [name, cachedFile(name, version)])) as Record<Name, string>;
}

/** The binaries that the user has, and the Kubernetes version that the rest must be of. */
export async function findOwnBinaries(names: readonly BinaryName[], options: FindOptions) {
  const { signal } = options;
  const asked = options.kubernetesVersion ? parseKubernetesVersion(options.kubernetesVersion) : undefined;
  const found: Partial<Record<BinaryName, string>> = {};
  const others = names.filter((name) => name !== "kube-apiserver");
  let kubernetesVersion = asked;
  if (others.length < names.length) {
    const apiServer = await findOwn("kube-apiserver", asked, asked, signal);
    found["kube-apiserver"] = apiServer;
    // Controllers newer than their API server wait for ever on APIs that it lacks.
    if (!asked && others.some((name) => catalog[name].isKubernetesServer && !chosenByVariable(name))) {
      const actual = apiServer && (await binaryVersion("kube-apiserver", apiServer, signal));
      kubernetesVersion = actual ? minorOf(actual) : defaultKubernetesVersion;
    }
  }
  for (const name of others) found[name] = await findOwn(name, asked, kubernetesVersion, signal);
  return { found, kubernetesVersion: kubernetesVersion ?? defaultKubernetesVersion };
}

/** The path of each binary: from the environment, kubebuilder's folder, PATH or the cache, installed if need be. */
export async function findBinaries<Name extends BinaryName>(
  names: readonly Name[],
  options: FindOptions = {},
): Promise<Record<Name, string>> {
  const { found, kubernetesVersion } = await findOwnBinaries(names, options);
  const missing = names.filter((name) => !found[name]);
  return { ...found, ...(await cachedBinaries(missing, { ...options, kubernetesVersion })) };
}
