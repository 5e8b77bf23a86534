import type { Query } from "../../data/objects.ts";
import type { Operation, Propagation } from "../../plan/plan.ts";
import type { ClusterRef } from "../../plan/runtime.ts";
import type { Source } from "../../util/errors.ts";
import type { Cluster } from "../clusters.ts";
import type { Entry } from "../journal/write.ts";
import type { NamespaceUse } from "../namespace-uses.ts";

export interface CreatedObject {
  type: "object";
  cluster: Cluster;
  query: Query;
  uid?: string;
  entry?: Entry;
  /** Whether it lies outside the case's own namespace, where a later case could meet it. */
  shared: boolean;
  source?: Source;
  /** In place of the case's rules. */
  timeoutMs?: number;
  propagation?: Propagation;
}

export interface UsedNamespace {
  type: "namespace";
  name: string;
  cluster: Cluster;
  use: NamespaceUse;
}

/** Something that the end of a case must undo, or do on its way. */
export type Created =
  | CreatedObject
  | UsedNamespace
  | { type: "operations"; operations: Operation[]; cluster?: ClusterRef }
  | { type: "pause"; ms: number };
