// From a suite here to what a pod needs to run it.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { packBundle } from "../../distribute/bundle.ts";
import type { Cargo } from "../../distribute/pod.ts";
import type { TestOrder } from "../../distribute/test-order.ts";
import { newNamespaceName } from "../../engine/namespace-names.ts";
import { UserError } from "../../util/errors.ts";
import type { ArrangeContext } from "../history/hooks.ts";
import { defaultConfigs, isLocal, type Order } from "./order.ts";
import { podWords } from "./pod-words.ts";
import { defaultImage } from "./register.ts";

export interface CargoContext extends ArrangeContext {
  maxBytes: number;
  signal?: AbortSignal;
}

interface Survey {
  /** The cases' folders, and the files that their steps name. */
  paths: string[];
  lineup?: TestOrder;
  /** The suite is known to keep nothing that it creates. */
  deletesAll: boolean;
}

export async function loadCargo(order: Order, context: CargoContext): Promise<Cargo & Pick<Survey, "deletesAll">> {
  const { flags } = order;
  const env = Object.fromEntries((flags.env ?? []).map(variableOf));
  const { paths, lineup, deletesAll } = await survey(order, context);
  if ((flags.shards ?? 1) > 1) warnOfSharing(order, context);
  const kubeconfigs = [flags.kubeconfig, process.env.KUBECONFIG?.split(delimiter), join(homedir(), ".kube", "config")];
  const present = [...namedPaths(order), ...paths].filter((path) => isLocal(path) && existsSync(path));
  const bundle = packBundle({
    paths: flags.suiteInImage ? [] : [...present, ...(flags.include ?? [])],
    withheld: kubeconfigs.flat().flatMap((file) => file || []),
    lineup,
    maxBytes: context.maxBytes,
    warn: context.warn,
  });
  const image = flags.image ?? defaultImage;
  return { image, ...podWords(order), env, bundle, directory: flags.suiteInImage, deletesAll };
}

function variableOf(text: string): [string, string] {
  const [, name = "", value = process.env[name]] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) throw new UserError("--env takes NAME or NAME=value");
  if (value === undefined) throw new UserError(`--env ${name}: there is no such variable here`);
  return [name, value];
}

/** Also finds the suite's mistakes before anything is submitted. */
async function survey({ suites, chooser }: Order, context: CargoContext): Promise<Survey> {
  if (!suites) return { paths: [], deletesAll: false };
  // The pods will give the same warnings.
  const quiet = () => {};
  const suite = await suites.load({ warn: quiet, signal: context.signal });
  const mayWriteCases = suite.setup.some(({ type }) => type === "command");
  const entries = await suite.findCases().catch((error) => {
    if (!mayWriteCases || !(error instanceof UserError)) throw error;
    return [];
  });
  const paths: string[] = [];
  for (const { name, group, directory, namespace, load } of entries) {
    if (!isLocal(group)) continue;
    // A case that does not load fails in its pod, like any other.
    const plan = await load(namespace.name ?? newNamespaceName(namespace.prefix, name), quiet).catch(quiet);
    paths.push(directory, ...(plan?.files ?? []));
  }
  const lineup = entries.length > 0 ? await chooser.lineup(suite, context) : undefined;
  return { paths, lineup, deletesAll: suite.cleanup?.when === "all" };
}

function namedPaths({ directories, fields, flags }: Order): string[] {
  const byFlags = [directories, flags.config, flags.sample, flags.testDir, flags.values];
  const byFields = [fields.testDirs, fields.crdDir, fields.manifestDirs, fields.manifestsDir];
  return [defaultConfigs, ...byFlags, ...byFields].flat().flatMap((path) => path || []);
}

function warnOfSharing({ fields }: Order, { warn }: CargoContext): void {
  if (fields.controllers?.length || fields.startKUDO)
    warn("each shard starts its own copy of the controllers, and all of them act on one cluster");
}
