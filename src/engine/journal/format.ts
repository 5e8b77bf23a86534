// A journal lists what a run has put in clusters and not yet taken out: one JSON object a line, each written before the
// request that it tells of. docs/reference/stored-formats.md describes the lines.
import { join } from "node:path";
import type { ProcessIdentity } from "../../process/identity.ts";
import { stateDirectory } from "../../util/state.ts";

export const journalsDirectory = join(stateDirectory, "journals");

/** Raised only when an older reader would misread a journal. */
export const journalFormat = 1;

/** A journal that lists only what was kept on purpose has a name that says so, so that nobody need read it. */
export const journalName = (runId: string, isAllKept = false) => `${runId}${isAllKept ? ".kept" : ""}.jsonl`;

/** How a cluster was reached. It holds no credentials. */
export interface Origin {
  /** As in $KUBECONFIG, with absolute paths. */
  kubeconfig?: string;
  context?: string;
  as?: string;
}

export interface RunLine extends ProcessIdentity {
  type: "run";
  format: number;
  id: string;
  startedAt: number;
  /** Where the pid has a meaning. */
  host: string;
}

export interface ClusterLine extends Origin {
  type: "cluster";
  cluster: number;
  server: string;
}

export interface CreatingLine {
  type: "creating";
  entry: number;
  cluster: number;
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
  /** By the server's clock. */
  at: number;
  kept?: true;
  /** Its dependents must have gone before anything older is deleted. */
  drains?: true;
}

export type Line =
  | RunLine
  | ClusterLine
  /** The UID of kube-system, which tells a cluster from another at its address. */
  | { type: "identity"; cluster: number; uid: string }
  | CreatingLine
  | { type: "created"; entry: number; uid?: string }
  | { type: "kept" | "gone"; entry: number }
  | { type: "ended" };
