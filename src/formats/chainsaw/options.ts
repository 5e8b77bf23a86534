// What a configuration hands down to a test, a step and an operation. All of it is known before the run.

import { join } from "node:path";
import type { Compiler } from "../../checks/tree/index.ts";
import type { Propagation } from "../../plan/plan.ts";
import type { ClusterRef } from "../../plan/runtime.ts";
import type { Source } from "../../util/errors.ts";
import { withoutUndefined } from "../../util/fields.ts";
import type { Part } from "./documents.ts";
import type { ConfigFields } from "./schema.ts";
import type { Settings } from "./settings.ts";

const defaultTimeouts = { apply: 5000, assert: 30_000, cleanup: 30_000, delete: 15_000, error: 30_000, exec: 5000 };

export type TimeoutName = keyof typeof defaultTimeouts;

export interface Options {
  /** The test's folder. Paths in the configuration start from the working directory. */
  directory?: string;
  timeouts: Record<TimeoutName, number>;
  clusters: ReadonlyMap<string, ClusterRef>;
  compiler: Compiler;
  template: boolean;
  skipDelete: boolean;
  propagation: Propagation;
  gracePeriodMs?: number;
  cleanupDelayMs?: number;
}

export type Overrides = Pick<
  ConfigFields,
  | "timeouts"
  | "clusters"
  | "compiler"
  | "template"
  | "skipDelete"
  | "deletionPropagationPolicy"
  | "forceTerminationGracePeriod"
  | "delayBeforeCleanup"
>;

export function suiteOptions({ fields, file }: Settings): Options {
  const defaults: Options = {
    timeouts: defaultTimeouts,
    clusters: new Map(),
    compiler: "jp",
    template: true,
    skipDelete: false,
    propagation: "Background",
  };
  const source: Source = { file: file ?? "--cluster" };
  return inherit(defaults, { fields, at: () => source });
}

export function inherit(outer: Options, { fields, at }: Part<Overrides>): Options {
  const { directory } = outer;
  const added = Object.entries(fields.clusters ?? {}).map(([name, { kubeconfig: file, context }]) => {
    const kubeconfig = directory === undefined ? file : join(directory, file);
    return [name, { kubeconfig, context, source: at("clusters", name) }] as const;
  });
  return {
    directory,
    timeouts: { ...outer.timeouts, ...withoutUndefined(fields.timeouts ?? {}) },
    clusters: added.length > 0 ? new Map([...outer.clusters, ...added]) : outer.clusters,
    compiler: fields.compiler ?? outer.compiler,
    template: fields.template ?? outer.template,
    skipDelete: fields.skipDelete ?? outer.skipDelete,
    propagation: fields.deletionPropagationPolicy ?? outer.propagation,
    gracePeriodMs: fields.forceTerminationGracePeriod ?? outer.gracePeriodMs,
    cleanupDelayMs: fields.delayBeforeCleanup ?? outer.cleanupDelayMs,
  };
}

/** Only for cleanup does Chainsaw read zero as no limit. */
export const cleanupTimeoutOf = ({ timeouts }: Options) => timeouts.cleanup || Infinity;
