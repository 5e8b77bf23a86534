// What a run tried of an operator's API and rights, as the `coverage` event holds it.

import type { Source } from "../util/errors.ts";

export interface SpecCoverage {
  /** `spec.users[].name` is in the items of a list, and `spec.zones.*.size` in the values of a map. */
  path: string;
  set: boolean;
  /** Missing for a field that is immutable. */
  changed?: boolean;
  /** Missing for one that is always there: it and all that holds it are required or have a default. */
  removed?: boolean;
  /** For an enum. */
  values?: { value: string; set: boolean }[];
}

export interface KindCoverage {
  apiVersion: string;
  kind: string;
  spec: SpecCoverage[];
  status: { path: string; asserted: boolean }[];
}

/** Verbs on one resource. The core group is "". */
export interface ResourceRights {
  group: string;
  resource: string;
  verbs: string[];
  /** Set for rights that hold only there. */
  namespace?: string;
  resourceNames?: string[];
}

/** The part of a granted rule that is about one resource. */
export interface GrantCoverage extends ResourceRights {
  /** Such as `ClusterRole manager-role`. */
  role: string;
  source?: Source;
  /** Those of `verbs` that no request needed. */
  unused: string[];
}

export interface RightsCoverage {
  controller: string;
  /** Missing for a controller that had the run's own rights. */
  granted?: GrantCoverage[];
  /** The least rights that would have served. */
  needed: ResourceRights[];
}

export type GoBlock = [
  line: number,
  column: number,
  endLine: number,
  endColumn: number,
  statements: number,
  count: number,
];

export interface GoCoverage {
  /** `set`, `count` or `atomic`. */
  mode: string;
  files: { name: string; blocks: GoBlock[] }[];
}

export interface Coverage {
  /** How many cases ran. */
  cases: number;
  kinds: KindCoverage[];
  controllers: RightsCoverage[];
  /** Of the controllers that were built with `-cover`. */
  go?: GoCoverage;
  /** What could not be measured, each as a sentence. */
  gaps: string[];
}
