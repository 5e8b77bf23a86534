// The operator under test, run as a local process.

import type { JsonMap } from "../data/json.ts";
import type { Source } from "../util/errors.ts";
import type { CommandContext, Invocation } from "./command.ts";

export interface Controller {
  name: string;
  source: Source;
  directory: string;
  /** For sh. */
  build?: { script: string; source: Source };
  /** The files and folders that --watch follows, in place of the whole project. */
  sources?: { path: string; source: Source }[];
  /** Variables that each get a free loopback port. All the controllers of a run see them. */
  ports: string[];
  webhooks?: Webhooks;
  /** Missing for one that has the run's own rights. */
  rbac?: {
    path: string;
    serviceAccount?: string;
    /** Those that its variables and flags name, which it may take for its own. */
    namespaces: string[];
    source: Source;
  };
  /** For becoming ready, and for installing its webhooks. */
  timeoutMs: number;
  /** `variables` holds the ports, and the place of its certificate. */
  prepare(context: CommandContext, variables: Record<string, string>): Invocation & { ready: Readiness };
}

/** All that are given must hold. */
export interface Readiness {
  url?: URL;
  port?: number;
  /** In Go's syntax. */
  log?: string;
  lease?: { name: string; namespace: string };
}

export interface Webhooks {
  /** Default: a free one. */
  port?: number;
  /** Where `configurations` are read from, once any build has run. */
  manifests?: { path: string; source: Source };
  /** Admission configurations beyond those of the set-up. */
  configurations: { object: JsonMap; source: Source }[];
  /** The Services that the controller stands in for. Default: all that the set-up's webhooks name. */
  services?: string[];
  /** CRDs that it converts, whatever their manifests say. */
  convert: string[];
}
