import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../../util/errors.ts";
import { findOnPath, isExecutable } from "../path.ts";
import {
  type BinaryName,
  binaryVersion,
  catalog,
  defaultKubernetesVersion,
  describeBinaries,
  installDirectory,
  parseKubernetesVersion,
  satisfiesVersion,
} from "./catalog.ts";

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

/** Looks for the user's own binary, everywhere but in the cache. */
async function findOwn(name: BinaryName, options: FindOptions): Promise<string | undefined> {
  const wanted = catalog[name].isKubernetesServer ? options.kubernetesVersion : undefined;
  const fits = async (file: string) =>
    !wanted || satisfiesVersion((await binaryVersion(name, file, options.signal)) ?? "", wanted);
  const chosen = chosenByVariable(name);
  if (chosen) {
    if (await fits(chosen.file)) return chosen.file;
    throw new UserError(`${chosen.variable} gives ${chosen.file}, which is not of Kubernetes ${wanted}`);
  }
  for (const file of [join(kubebuilderDirectory, name), findOnPath(name)]) {
    if (file && isExecutable(file) && (await fits(file))) return file;
  }
  return undefined;
}

/** The cache's copies, installed if need be. */
export async function cachedBinaries<Name extends BinaryName>(
  names: readonly Name[],
  options: FindOptions = {},
): Promise<Record<Name, string>> {
  const version = parseKubernetesVersion(options.kubernetesVersion ?? defaultKubernetesVersion);
  const directory = installDirectory(version);
  const missing = names.filter((name) => !isExecutable(join(directory, name)));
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
  return Object.fromEntries(names.map((name) => [name, join(directory, name)])) as Record<Name, string>;
}

/** The path of each binary: from the environment, kubebuilder's folder, PATH or the cache, installed if need be. */
export async function findBinaries<Name extends BinaryName>(
  names: readonly Name[],
  options: FindOptions = {},
): Promise<Record<Name, string>> {
  let kubernetesVersion = options.kubernetesVersion ? parseKubernetesVersion(options.kubernetesVersion) : undefined;
  const found: Partial<Record<BinaryName, string>> = {};
  for (const name of names) found[name] = await findOwn(name, { ...options, kubernetesVersion });
  const missing = names.filter((name) => !found[name]);
  // Controllers newer than their API server wait for ever on APIs that it lacks.
  const apiServer = found["kube-apiserver"];
  if (!kubernetesVersion && apiServer && missing.some((name) => catalog[name].isKubernetesServer)) {
    kubernetesVersion = (await binaryVersion("kube-apiserver", apiServer, options.signal))?.replace(/\.\d+$/, "");
  }
  return { ...found, ...(await cachedBinaries(missing, { ...options, kubernetesVersion })) };
}
