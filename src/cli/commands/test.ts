import { join } from "node:path";
import { loadConfig } from "../../config/load.ts";
import { inThisPod } from "../../distribute/pod-config.ts";
import { isUnderSonobuoy } from "../../distribute/sonobuoy/detect.ts";
import { run } from "../../runner/run.ts";
import { UserError } from "../../util/errors.ts";
import type { Host } from "../command.ts";
import { execute } from "../execute.ts";
import type { Input } from "../flags/flag.ts";
import { longName } from "../flags/flag.ts";
import type { testGroups } from "../flags/groups.ts";
import { overridesOf } from "../overrides.ts";

type TestInput = Input<typeof testGroups>;

export async function test(input: TestInput, host: Host): Promise<number> {
  if (!isUnderSonobuoy(process.env)) return runTest(input, host);
  return (await import("../sonobuoy.ts")).asSonobuoyPlugin((reporter) => {
    const output = { artifactsDir: join(reporter.folder, "artifacts"), ...input.output };
    return runTest({ ...input, output }, { ...host, reporters: [...(host.reporters ?? []), reporter] });
  });
}

async function runTest(input: TestInput, host: Host): Promise<number> {
  if (input.submit.inCluster) return (await import("./jobs.ts")).testInCluster(input, host);
  const stray = input.given.find(
    ({ flag }) => flag && ["submit", "job", "pods"].includes(flag.group) && !flag.spec.includes("--in-cluster"),
  );
  if (stray?.flag) {
    const name = longName(stray.flag);
    throw new UserError(
      `${name} needs --in-cluster${name === "--shards" ? "; to run one shard here, pass --shard i/n" : ""}`,
    );
  }
  const overrides = overridesOf(input);
  const config = host.config ? inThisPod(host.config, overrides) : await loadConfig(overrides);
  if (config.selection.watch) {
    const { watch } = await import("../../runner/watch/watch.ts");
    const reload = () => loadConfig(overrides);
    return (await execute(config, (first, options) => watch(first, { ...options, reload }), host)).code;
  }
  return (await execute(config, (...given) => run(given[0], { ...given[1], order: host.order }), host)).code;
}
