// The flags as overrides of a Configuration.

import { type Configuration, readConfiguration } from "../../formats/chainsaw/settings.ts";
import { UserError } from "../../util/errors.ts";
import type { TestFlags } from "../flags.ts";

export function configurationFrom(file: string | undefined, flags: TestFlags): Configuration {
  const overrides = {
    timeouts: {
      apply: flags.applyTimeout,
      assert: flags.assertTimeout,
      cleanup: flags.cleanupTimeout,
      delete: flags.deleteTimeout,
      error: flags.errorTimeout,
      exec: flags.execTimeout,
    },
    testFile: flags.testFile,
    fullName: flags.fullName,
    includeTestRegex: flags.includeTestRegex,
    excludeTestRegex: flags.excludeTestRegex,
    failFast: flags.failFast,
    parallel: flags.pauseOnFailure ? 1 : flags.parallel,
    repeatCount: flags.repeatCount,
    forceTerminationGracePeriod: flags.forceTerminationGracePeriod,
    skipDelete: flags.delete ? flags.delete === "none" : flags.skipDelete,
    delayBeforeCleanup: flags.cleanupDelay,
    deletionPropagationPolicy: flags.deletionPropagationPolicy,
    namespace: flags.namespace,
    fastNamespaceDeletion: flags.fastNamespaceDeletion,
    template: flags.template,
    compiler: flags.defaultCompiler,
    reportFormat: flags.reportFormat,
    reportPath: flags.reportPath,
    reportName: flags.reportName,
    clusters: Object.fromEntries((flags.cluster ?? []).map(toCluster)),
  };
  if ((flags.parallel ?? 0) < 0) throw new UserError("parallel cannot be negative");
  return readConfiguration(file, overrides);
}

function toCluster(text: string) {
  const [, name, kubeconfig, context] = /^([^=]+)=([^:]+)(?::(.*))?$/s.exec(text) ?? [];
  if (name && kubeconfig) return [name, { kubeconfig, context: context || undefined }] as const;
  throw new UserError(`--cluster takes name=file or name=file:context, not ${JSON.stringify(text)}`);
}
