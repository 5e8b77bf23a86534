import type { Source } from "../../data/errors.ts";
import type { Query } from "../../data/objects.ts";
import type { Cluster } from "../clusters.ts";
import type { Tenancy } from "../namespaces.ts";

export interface CreatedObject {
  type: "object";
  cluster: Cluster;
  query: Query;
  uid?: string;
  /** Whether it lies outside the case's own namespace, where a later case could meet it. */
  shared: boolean;
  source?: Source;
}

export interface UsedNamespace {
  type: "namespace";
  cluster: Cluster;
  tenancy: Tenancy;
}

/** Something that the end of a case must undo. */
export type Created = CreatedObject | UsedNamespace;
