// From a suite here to what a pod needs to run it.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import type { RunConfig } from "../config/run-config.ts";
import { newNamespaceName } from "../engine/namespace-names.ts";
import { loadRun } from "../runner/load.ts";
import type { ArrangeContext } from "../runner/selection/by-risk.ts";
import type { CaseSelector } from "../runner/selection/selection.ts";
import { caseSelector, mayWriteCases } from "../runner/selection/selection.ts";
import type { TestOrder } from "../runner/selection/test-order.ts";
import { isLocalPath } from "../suites/locations.ts";
import { UserError } from "../util/errors.ts";
import { version } from "../util/version.ts";
import { packBundle } from "./bundle.ts";
import { configArgument, podVariables } from "./pod.ts";
import { pathsIn, writePodConfig } from "./pod-config.ts";
import type { JobRequest } from "./request.ts";
import { defaultConfigs } from "./request.ts";

export interface PayloadContext extends ArrangeContext {
  maxBytes: number;
  signal?: AbortSignal;
}

interface Survey {
  /** The cases' folders, and the files that their steps name. */
  paths: string[];
  order?: TestOrder;
  /** The suite is known to keep nothing that it creates. */
  deletesAll: boolean;
}

/** What the Containerfile's instructions build. No registry answers for it, so no stranger's image can be pulled. */
const defaultImage = `localhost/seatrial:${version}`;

/** `selector` is for a caller that has to read the records before its own is begun. */
export async function loadPayload(request: JobRequest, context: PayloadContext, selector?: CaseSelector) {
  const { config, options, holdsSecrets } = request;
  const { image = defaultImage, suiteInImage: directory, include = [], shards = 1 } = options;
  const env = Object.fromEntries((options.env ?? []).map(variableOf));
  const { paths, order, deletesAll } = await survey(config, selector ?? (await caseSelector(config)), context);
  if (shards > 1 && config.controllers)
    context.warn("each shard starts its own copy of the controllers, and all of them act on one cluster");

  const present = [...defaultConfigs(), ...pathsIn(config), ...paths].filter(
    (path) => isLocalPath(path) && existsSync(path),
  );
  const kubeconfigs = [
    config.cluster.access.kubeconfig,
    process.env.KUBECONFIG?.split(delimiter),
    join(homedir(), ".kube", "config"),
  ];
  const written = directory ? undefined : writePodConfig(config);
  const bundle = packBundle({
    paths: directory ? [] : [...present, ...include],
    withheld: kubeconfigs.flat().flatMap((file) => file || []),
    note: { order, config: holdsSecrets ? undefined : written },
    maxBytes: context.maxBytes,
    warn: context.warn,
  });
  const secrets = written
    ? { [podVariables.config]: written }
    : { [podVariables.secretArgs]: JSON.stringify(request.args) };
  const args = written ? [configArgument] : holdsSecrets ? [] : request.args;
  return { image, args, secrets: holdsSecrets ? secrets : {}, env, bundle, directory, deletesAll };
}

function variableOf(text: string): [string, string] {
  const [, name = "", value = process.env[name]] = /^([A-Za-z_]\w*)(?:=(.*))?$/s.exec(text) ?? [];
  if (!name) throw new UserError("--env takes NAME or NAME=value");
  if (value === undefined) throw new UserError(`--env ${name}: there is no such variable here`);
  return [name, value];
}

/** Also finds the suite's mistakes before anything is submitted. */
async function survey(config: RunConfig, selector: CaseSelector, context: PayloadContext): Promise<Survey> {
  if (config.sources.length === 0) return { paths: [], deletesAll: false };
  // The pods will give the same warnings.
  const quiet = () => {};
  const { suite } = await loadRun(config, { warn: quiet, signal: context.signal, ui: { tell: context.say } });
  const entries = await suite.findCases().catch((error) => {
    if (!mayWriteCases(suite) || !(error instanceof UserError)) throw error;
    return [];
  });
  const paths: string[] = [];
  for (const { name, group, directory, namespace, load } of entries) {
    if (!isLocalPath(group)) continue;
    // A case that does not load fails in its pod, like any other.
    const plan = await load(namespace.name ?? newNamespaceName(namespace.prefix, name), quiet).catch(quiet);
    paths.push(directory, ...(plan?.files ?? []));
  }
  const order = entries.length > 0 ? await selector.testOrder(entries, context) : undefined;
  return { paths, order, deletesAll: suite.cleanup?.when === "all" };
}
