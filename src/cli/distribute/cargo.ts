// From a command line here to what a pod needs to run the same suite.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, relative } from "node:path";
import { UserError } from "../../data/errors.ts";
import { packBundle } from "../../distribute/bundle.ts";
import type { Lineup } from "../../distribute/lineup.ts";
import type { Cargo } from "../../distribute/pod.ts";
import { newNamespaceName } from "../../engine/namespace-names.ts";
import type { Settings } from "../../formats/kuttl/settings.ts";
import { loadSuite } from "../../formats/kuttl/suite.ts";
import { sensitiveName } from "../../record/secrets.ts";
import { type Argument, splitPairs } from "../arguments.ts";
import { type Chooser, chooserFor } from "../choose-cases.ts";
import type { TestFlags } from "../flags.ts";
import type { ArrangeContext } from "../history/hooks.ts";
import { settingsFrom } from "../settings.ts";
import { defaultImage, type JobFlags, podGroup } from "./register.ts";

type Flags = TestFlags & JobFlags;

export interface Order {
  directories: string[];
  flags: Flags;
  given: Argument[];
  /** Nothing for a suite that is only in the image. */
  settings?: Settings;
  chooser: Chooser;
}

export interface CargoContext extends ArrangeContext {
  mostBytes: number;
  signal?: AbortSignal;
}

const impossible = {
  shard: "--shard; pass --shards N",
  local: "--local",
  startControlPlane: "--start-control-plane",
  startKind: "--start-kind",
  kindConfig: "--kind-config",
  unit: "--unit",
  watch: "--watch",
  pauseOnFailure: "--pause-on-failure",
};

// These have done their work by the time that a pod starts.
const groupsForHere = new Set([podGroup, "Cluster:", "Output:", "History and selection:"]);
const flagsForHere = new Set(["--last-failed", "--no-last-failed"]);
const pathFlags = new Set(["--config", "--crd-dir", "--sample"]);
const defaultConfigs = ["seatrial.yaml", "kuttl-test.yaml"];

const isLocal = (path: string) => !/^(builtin:|[\w+.-]+:\/\/|[\w.-]+@[\w.-]+:)/.test(path);

/** Checks all that needs no file of the suite. Call it before a session begins. */
export async function readOrder(directories: string[], flags: Flags, given: Argument[], warn: ArrangeContext["warn"]) {
  for (const [key, words] of Object.entries(impossible)) {
    if (flags[key as keyof Flags]) throw new UserError(`a run inside a cluster cannot take ${words}`);
  }
  for (const key of ["serviceAccount", "imagePullSecret"] as const) {
    const flag = key === "serviceAccount" ? "--service-account" : "--image-pull-secret";
    if (flags[key] && !flags.jobNamespace) throw new UserError(`${flag} needs --job-namespace, to say where it is`);
  }
  const isHere = [...directories.filter(isLocal), ...(flags.config ? [flags.config] : [])].every(existsSync);
  const isNamed = directories.length > 0 || flags.config || defaultConfigs.some(existsSync);
  const settings = flags.suiteInImage && !(isHere && isNamed) ? undefined : settingsFrom(directories, flags, warn);
  const choosing = flags.select || flags.affected || flags.excludeFlaky || flags.lastFailed;
  if (choosing && !settings) throw new UserError("choosing among cases needs the suite here as well as in the image");
  return { directories, flags, given, settings, chooser: await chooserFor(flags) } satisfies Order;
}

export async function loadCargo(order: Order, context: CargoContext): Promise<Cargo> {
  const { flags, settings } = order;
  const env = Object.fromEntries((flags.env ?? []).map(variableOf));
  const { files, lineup } = settings
    ? await survey(settings, order.chooser, context)
    : { files: [], lineup: undefined };
  if (settings && (flags.shards ?? 1) > 1) warnOfSharing(settings, context);
  const kubeconfigs = [flags.kubeconfig, process.env.KUBECONFIG?.split(delimiter), join(homedir(), ".kube", "config")];
  const bundle = packBundle({
    paths: flags.suiteInImage || !settings ? [] : [...pathsIn(settings, flags), ...files],
    withheld: kubeconfigs.flat().flatMap((file) => file || []),
    lineup,
    mostBytes: context.mostBytes,
    warn: context.warn,
  });
  return { image: flags.image ?? defaultImage, ...wordsFor(order), env, bundle, directory: flags.suiteInImage };
}

function variableOf(text: string): [string, string] {
  const [, name = "", value = process.env[name]] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) throw new UserError("--env takes NAME or NAME=value");
  if (value === undefined) throw new UserError(`--env ${name}: there is no such variable here`);
  return [name, value];
}

/** Finds the suite's mistakes before anything is submitted, and the files that its steps name. */
async function survey(settings: Settings, chooser: Chooser, context: CargoContext) {
  // The pods will give the same warnings.
  const quiet = () => {};
  const suite = await loadSuite(settings, { warn: quiet, signal: context.signal });
  const mayWriteCases = suite.setup.some(({ type }) => type === "command");
  const entries = await suite.findCases().catch((error) => {
    if (!mayWriteCases || !(error instanceof UserError)) throw error;
    return [];
  });
  const files: string[] = [];
  for (const { name, group, namespace, load } of entries) {
    if (!isLocal(group)) continue;
    // A case that does not load fails in its pod, like any other.
    const plan = await load(namespace.name ?? newNamespaceName(namespace.prefix, name), quiet).catch(quiet);
    files.push(...(plan?.files ?? []).filter((file) => isLocal(file) && existsSync(file)));
  }
  const lineup: Lineup | undefined = entries.length > 0 ? await chooser.lineup(suite, context) : undefined;
  return { files, lineup };
}

function pathsIn({ fields }: Settings, flags: Flags): string[] {
  const config = flags.config || defaultConfigs.find(existsSync);
  const named = [config, flags.sample, fields.testDirs, fields.crdDir, fields.manifestDirs, fields.manifestsDir].flat();
  const present = named.flatMap((path) => (path && isLocal(path) && existsSync(path) ? path : []));
  return [...present, ...(flags.include ?? [])];
}

function warnOfSharing({ fields, at }: Settings, { warn }: CargoContext): void {
  if (fields.namespace) {
    const risk = "a shard that had to create it deletes it while others still use it";
    warn(
      `all shards share the namespace ${fields.namespace}; make sure that it exists, since ${risk}`,
      at("namespace"),
    );
  }
  if (fields.controllers?.length || fields.startKUDO)
    warn("each shard starts its own copy of the controllers, and all of them act on one cluster", at("controllers"));
}

function wordsFor({ directories, flags, given, settings }: Order): Pick<Cargo, "words" | "secretWords"> {
  const fields = settings?.fields ?? {};
  // The suite lies elsewhere in the pod, but the same way from the working directory.
  const moves = (path: string) => isAbsolute(path) && !flags.suiteInImage;
  const inPod = (path: string) => (moves(path) ? relative(".", path) || "." : path).replace(/^-/, "./-");
  const passed = given.flatMap(({ option, words: [flag = "", ...values] }) => {
    if (!option || flagsForHere.has(flag) || flag === "--manifest-dir") return [];
    if (groupsForHere.has(option.helpGroupHeading ?? "") && flag !== "--verbose") return [];
    return [[flag, ...(pathFlags.has(flag) ? values.map(inPod) : values)]];
  });
  const manifestDirs = flags.manifestDir ?? (fields.manifestDirs?.some(moves) ? fields.manifestDirs : []);
  const overrides = [
    ...manifestDirs.map((path) => ["--manifest-dir", asCsvField(inPod(path))]),
    ...(!flags.crdDir && fields.crdDir && moves(fields.crdDir) ? [["--crd-dir", inPod(fields.crdDir)]] : []),
    // A config file is often written for a cluster of its own, and this run has been given one.
    ...(fields.local || !settings ? [["--local=false"]] : []),
    ...(fields.startKIND || !settings ? [["--start-kind=false"]] : []),
    ...(fields.startControlPlane || !settings ? [["--start-control-plane=false"]] : []),
    ...(fields.attachControlPlaneOutput ? [["--attach-control-plane-output=false"]] : []),
  ];
  const operands = (directories.length > 0 || !fields.testDirs?.some(moves) ? directories : fields.testDirs).map(inPod);
  // Their order counts, so those of a kind stay together.
  const hidesVariables = (flags.templateVar ?? []).some((text) =>
    splitPairs(text)?.some(([name]) => sensitiveName.test(name)),
  );
  const hidesOperands = operands.some((word) => /^\w[\w+]*:\/\/([^/]*@|[^#]*\?)/.test(word));
  const isSecret = ([flag]: string[]) => hidesVariables && flag === "--template-var";
  return {
    words: [
      ...(hidesOperands ? [] : operands),
      ...passed.filter((words) => !isSecret(words)).flat(),
      ...overrides.flat(),
    ],
    secretWords: [...(hidesOperands ? operands : []), ...passed.filter(isSecret).flat()],
  };
}

const asCsvField = (text: string) => (/[,"]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
