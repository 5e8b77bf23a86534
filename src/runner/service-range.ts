// The range of Service addresses that a run needs of the local cluster.

import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { RunConfig } from "../config/run-config.ts";
import { privateServiceCIDR } from "../local/ranges.ts";
import { attempt } from "../util/errors.ts";

// As a field, an item of `clusterIPs`, or kubectl's flag.
const namesPrivateAddress = /cluster-?ips?\W{1,80}10\.0\.\d/i;
const maxFileBytes = 2 ** 20;

/** The API server refuses a `clusterIP` outside its range, so a suite that names one gets a range that has it. */
export function serviceCIDRFor({ sources }: RunConfig): string | undefined {
  const paths = sources.flatMap((source) => {
    if (source.type === "chainsaw") return source.division.chainsawDirs;
    if (source.type !== "kuttl") return [];
    const { testDirs = [], manifestDirs = [] } = source.fields;
    return [...testDirs, ...manifestDirs, source.sample ?? [], source.positions?.file ?? []].flat();
  });
  const seen = new Set<string>();
  return paths.some((path) => namesOne(path, seen)) ? privateServiceCIDR : undefined;
}

/** What cannot be read is for the suite's loader to report. */
function namesOne(path: string, seen: Set<string>): boolean {
  const search = () => {
    const real = realpathSync(path);
    if (seen.has(real)) return false;
    seen.add(real);
    const stats = statSync(real);
    if (stats.isDirectory())
      return readdirSync(real).some((name) => !/^(\.|node_modules$)/.test(name) && namesOne(join(real, name), seen));
    if (!stats.isFile() || stats.size > maxFileBytes || !/\.(ya?ml|json|sh|tmpl|tpl)$/i.test(path)) return false;
    return namesPrivateAddress.test(readFileSync(real, "latin1"));
  };
  return attempt(search) ?? false;
}
