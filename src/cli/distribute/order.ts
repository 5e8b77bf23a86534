// A command line for a run in a cluster, checked and with its config files read.
import { existsSync } from "node:fs";
import type { SuiteFields } from "../../formats/kuttl/schema.ts";
import { UserError, type Warn } from "../../util/errors.ts";
import type { Argument } from "../arguments.ts";
import { type Chooser, chooserFor } from "../choose-cases.ts";
import type { TestFlags } from "../flags.ts";
import { suitesFrom } from "../suites.ts";
import type { JobFlags } from "./register.ts";

type Flags = TestFlags & JobFlags;

export interface Order {
  directories: string[];
  flags: Flags;
  given: Argument[];
  /** Nothing for a suite that is only in the image. */
  suites?: Awaited<ReturnType<typeof suitesFrom>>;
  /** Those of the TestSuite, if there is one, with the flags applied. */
  fields: SuiteFields;
  chooser: Chooser;
}

export const defaultConfigs = ["seatrial.yaml", "kuttl-test.yaml", ".chainsaw.yaml"];

export const isLocal = (path: string) => !/^(builtin:|[\w+.-]+:\/\/|[\w.-]+@[\w.-]+:)/.test(path);

const impossible = {
  shard: "--shard; pass --shards N",
  shardCount: "--shard-count; pass --shards N",
  local: "--local",
  startControlPlane: "--start-control-plane",
  startKind: "--start-kind",
  kindConfig: "--kind-config",
  unit: "--unit",
  watch: "--watch",
  pauseOnFailure: "--pause-on-failure",
  noCluster: "--no-cluster",
};

/** Call it before a session begins. */
export async function readOrder(directories: string[], flags: Flags, given: Argument[], warn: Warn): Promise<Order> {
  for (const [key, words] of Object.entries(impossible)) {
    if (flags[key as keyof Flags]) throw new UserError(`a run inside a cluster cannot take ${words}`);
  }
  if (flags.values?.includes("-")) throw new UserError("a pod has no standard input, so --values must name files");
  if ((flags.serviceAccount || flags.imagePullSecret) && !flags.jobNamespace) {
    const flag = flags.serviceAccount ? "--service-account" : "--image-pull-secret";
    throw new UserError(`${flag} needs --job-namespace, to say where it is`);
  }
  const named = [directories, flags.testDir ?? [], flags.config || []].flat();
  const isHere = named.length > 0 ? named.filter(isLocal).every(existsSync) : defaultConfigs.some(existsSync);
  const suites = flags.suiteInImage && !isHere ? undefined : await suitesFrom(directories, flags, warn);
  if (!suites && (flags.select || flags.affected || flags.excludeFlaky || flags.lastFailed))
    throw new UserError("choosing among cases needs the suite here as well as in the image");
  return { directories, flags, given, suites, fields: suites?.choice ?? {}, chooser: await chooserFor(flags) };
}
