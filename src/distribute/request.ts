// A run that is to happen inside a cluster, checked and with its config read.

import { existsSync } from "node:fs";
import { loadConfig } from "../config/load.ts";
import { plainConfig } from "../config/other-runs.ts";
import type { Overrides } from "../config/overrides.ts";
import type { RunConfig } from "../config/run-config.ts";
import { findConfig } from "../formats/common/config-file.ts";
import { sensitiveName } from "../record/secret-forms.ts";
import { isLocalPath } from "../suites/locations.ts";
import { UserError } from "../util/errors.ts";
import type { JobOptions } from "./job/manifest.ts";

/** What any pod that runs a suite needs. */
export interface PodOptions {
  image?: string;
  include?: string[];
  suiteInImage?: string;
  env?: string[];
}

export interface JobRequest {
  /** It has no sources if the suite is only in the image. */
  config: RunConfig;
  options: PodOptions & Omit<JobOptions, "name">;
  /** For a suite in the image, whose config files only the pod can read: the arguments of `test`. */
  args: string[];
  /** The overrides may hold a password. */
  holdsSecrets: boolean;
}

export const defaultConfigs = () => ["seatrial", "kuttl-test", ".chainsaw"].flatMap((stem) => findConfig(stem) ?? []);

// A config file is often written for a cluster of its own, and this run has been given one.
const cluster = { local: false, startKIND: false, startControlPlane: false, attachControlPlaneOutput: false };
const clusterArgs = [
  "--local=false",
  "--start-kind=false",
  "--start-control-plane=false",
  "--attach-control-plane-output=false",
];

const holdsCredentials = (word: string) => /^\w[\w+]*:\/\/([^/]*@|[^#]*\?)/.test(word);

export async function readRequest(
  given: Overrides,
  options: JobRequest["options"],
  args: string[],
): Promise<JobRequest> {
  const { dirs = [], suite = {}, chainsaw = {}, selection = {} } = given;
  const { set = [], setString = [], values = [], testDirs = [] } = chainsaw;
  if (values.includes("-")) throw new UserError("a pod has no standard input, so --values must name files");
  if ((options.serviceAccount || options.imagePullSecret) && !options.jobNamespace) {
    const flag = options.serviceAccount ? "--service-account" : "--image-pull-secret";
    throw new UserError(`${flag} needs --job-namespace, to say where it is`);
  }
  const named = [dirs, testDirs, suite.file || []].flat();
  const isHere = named.length > 0 ? named.filter(isLocalPath).every(existsSync) : defaultConfigs().length > 0;
  const isOnlyInImage = options.suiteInImage && !isHere;
  if (isOnlyInImage && (selection.select || selection.affected || selection.excludeFlaky || selection.lastFailed))
    throw new UserError("choosing among cases needs the suite here as well as in the image");
  const overrides = { ...given, cluster };
  const config = isOnlyInImage ? { ...(await plainConfig(overrides)), selection } : await loadConfig(overrides);
  const names = [
    ...Object.keys(suite.templateVars ?? {}),
    ...[...set, ...setString].flatMap((text) => text.match(/[^,=]*=/g) ?? []),
  ];
  const holdsSecrets =
    names.some((name) => sensitiveName.test(name)) ||
    [...named, ...values, ...(suite.manifestDirs ?? [])].some(holdsCredentials);
  return { config, options, args: [...args, ...clusterArgs], holdsSecrets };
}
