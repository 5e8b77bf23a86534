// `test --in-cluster`, `manifest` and `collect`.

import { dump } from "js-yaml";
import { plainConfig } from "../../config/other-runs.ts";
import type { OutputOverrides } from "../../config/overrides.ts";
import type { RunConfig } from "../../config/run-config.ts";
import type { JsonMap } from "../../data/json.ts";
import type { JobOptions } from "../../distribute/job/manifest.ts";
import { jobObjects, maxBundleBytes } from "../../distribute/job/manifest.ts";
import { collectJob, runInCluster } from "../../distribute/job/run.ts";
import { loadPayload } from "../../distribute/payload.ts";
import type { Payload } from "../../distribute/pod.ts";
import type { JobRequest, PodOptions } from "../../distribute/request.ts";
import { readRequest } from "../../distribute/request.ts";
import { maxPluginBundleBytes, pluginDefinition } from "../../distribute/sonobuoy/plugin.ts";
import { ShardDisplay } from "../../report/shards.ts";
import type { SessionOptions } from "../../runner/session.ts";
import { UserError } from "../../util/errors.ts";
import type { Host } from "../command.ts";
import { execute } from "../execute.ts";
import type { Input } from "../flags/flag.ts";
import type { collectGroups, manifestGroups, testGroups } from "../flags/groups.ts";
import type { SuiteInput } from "../overrides.ts";
import { overridesOf } from "../overrides.ts";
import { printer } from "../printer.ts";

type PodInput = SuiteInput & { pods: PodOptions; job?: Omit<JobOptions, "name"> };

const groupsForPods = ["suite", "run", "monitors", "chainsaw"];
const isLocalOnly =
  /^--(shard|shard-count|local|start-control-plane|start-kind|kind-config|unit|watch|pause-on-failure|no-cluster)$/;

function requestOf(input: PodInput): Promise<JobRequest> {
  const { given, operands, pods, job = {}, output } = input;
  const [name] = given.find(({ flag, words }) => flag && isLocalOnly.test(words[0] ?? ""))?.words ?? [];
  if (name)
    throw new UserError(
      `a run inside a cluster cannot take ${name}${name.includes("shard") ? "; pass --shards N" : ""}`,
    );
  const own = given.filter(({ flag }) => flag && !flag.isLocal && groupsForPods.includes(flag.group));
  const args = [
    ...operands.map((dir) => dir.replace(/^-/, "./-")),
    ...own.flatMap(({ words }) => words),
    ...(output.verbose ? ["--verbose"] : []),
  ];
  return readRequest(overridesOf(input, own), { ...pods, ...job }, args);
}

const shardDisplay = ({ quiet }: OutputOverrides) => (quiet ? undefined : new ShardDisplay(process.stderr));

export async function testInCluster(input: Input<typeof testGroups>, host: Host): Promise<number> {
  const request = await requestOf(input);
  const settings = { ...input.submit, display: shardDisplay(input.output), program: process.argv[1] ?? "" };
  const start = (_config: RunConfig, options: SessionOptions) => runInCluster(request, settings, options);
  return (await execute(request.config, start, { ...host, terminal: { hidesProgress: true } })).code;
}

export async function collect({ operands, job, access, output }: Input<typeof collectGroups>): Promise<number> {
  const [name = "seatrial"] = operands;
  const settings = { name, namespace: name, ...job, display: shardDisplay(output) };
  const start = (config: RunConfig, options: SessionOptions) => collectJob(config, settings, options);
  const config = { ...(await plainConfig({ access, output })), name };
  return (await execute(config, start, { terminal: { hidesProgress: true } })).code;
}

async function payloadOf(input: PodInput, maxBytes: number): Promise<Payload> {
  const request = await requestOf(input);
  for (const { message, source } of request.config.warnings) printer.warn(message, source);
  return loadPayload(request, { warn: printer.warn, say: printer.say, maxBytes });
}

function print(documents: JsonMap[]): void {
  process.stdout.write(documents.map((document) => dump(document, { lineWidth: -1, noRefs: true })).join("---\n"));
}

export async function printJob(input: Input<typeof manifestGroups> & PodInput): Promise<void> {
  print(jobObjects(await payloadOf(input, maxBundleBytes), { name: "seatrial", ...input.job, ...input.naming }));
}

export async function printPlugin(input: Input<typeof manifestGroups>): Promise<void> {
  print([pluginDefinition(await payloadOf(input, maxPluginBundleBytes), input.naming.name ?? "seatrial")]);
}
