// Chainsaw's Configuration, with the overrides merged in.

import { extname, join } from "node:path";
import type { ConfigFields } from "../formats/chainsaw/schema.ts";
import { type Configuration, readConfiguration } from "../formats/chainsaw/settings.ts";
import type { ReportOptions } from "../report/files.ts";
import type { ChainsawSource, Division } from "../suites/source.ts";
import type { Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import type { Overrides } from "./overrides.ts";

const reportFormats = {
  JSON: "chainsaw-json",
  XML: "junit-test",
  "JUNIT-TEST": "junit-test",
  "JUNIT-STEP": "junit-step",
  "JUNIT-OPERATION": "junit-operation",
} as const;

export interface ChainsawConfig {
  fields: ConfigFields;
  reportFiles: ReportOptions["files"];
  source(division: Division, warn: Warn): ChainsawSource;
}

export function chainsawConfig(file: string | undefined, given: Overrides): ChainsawConfig {
  const { chainsaw = {}, suite = {}, run = {}, cluster, output } = given;
  const { testDirs: _dirs, remarshal: _remarshal, selectors, shardIndex = 0, shardCount, ...others } = chainsaw;
  const { values, set, setString, clusters = [], noCluster, ...timeoutsAndFields } = others;
  const { applyTimeout, assertTimeout, cleanupTimeout, deleteTimeout, errorTimeout, execTimeout, ...fields } =
    timeoutsAndFields;
  const overrides: ConfigFields = {
    ...fields,
    timeouts: {
      apply: applyTimeout,
      assert: assertTimeout,
      cleanup: cleanupTimeout,
      delete: deleteTimeout,
      error: errorTimeout,
      exec: execTimeout,
    },
    failFast: run.failFast,
    parallel: run.pauseOnFailure ? 1 : run.parallel,
    skipDelete: run.delete ? run.delete === "none" : run.skipDelete,
    namespace: suite.namespace,
    reportName: output?.name,
    clusters: Object.fromEntries(clusters.map(toCluster)),
  };
  const configuration = readConfiguration(file, overrides);
  return {
    fields: configuration.fields,
    reportFiles: reportFilesOf(configuration, given),
    source(division, warn) {
      const { test, exclude, unit, passWithNoTests, timeout } = suite;
      if (timeout !== undefined)
        warn("--timeout does not apply to Chainsaw's tests; use --assert-timeout, --apply-timeout and the like");
      const shard = shardCount && shardIndex < shardCount ? { index: shardIndex, count: shardCount } : undefined;
      if (!shard && (shardCount || shardIndex > 0))
        warn("--shard-index counts from 0 and must be below --shard-count, so every test runs");
      return {
        type: "chainsaw",
        ...{ division, file, overrides, test, exclude, unit, passWithNoTests, values, set, setString, shard },
        selector: selectors?.join(","),
        hasCluster: !noCluster,
        keepsFailures: run.delete === "success",
        isBare: cluster?.startControlPlane,
      };
    },
  };
}

function toCluster(text: string) {
  const [, name, kubeconfig, context] = /^([^=]+)=([^:]+)(?::(.*))?$/s.exec(text) ?? [];
  if (name && kubeconfig) return [name, { kubeconfig, context: context || undefined }] as const;
  throw new UserError(`--cluster takes name=file or name=file:context, not ${JSON.stringify(text)}`);
}

function reportFilesOf({ fields, isFirstVersion }: Configuration, { output = {}, chainsaw }: Overrides) {
  const isImplied =
    !isFirstVersion && output.formats === undefined && (chainsaw?.reportPath ?? output.name) !== undefined;
  const format = fields.reportFormat ?? (isImplied ? "JSON" : undefined);
  if (!format) return {};
  const name = fields.reportName || "chainsaw-report";
  const extension = extname(name) ? "" : format === "JSON" ? ".json" : ".xml";
  return { [reportFormats[format]]: join(fields.reportPath ?? output.artifactsDir ?? "", name + extension) };
}
