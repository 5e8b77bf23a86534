import type { Activity } from "../../diagnose/activity.ts";
import type { Client } from "../../kube/client.ts";
import type { Access } from "../../kube/connection/access.ts";
import type { Emit, RunEvent } from "../../record/events.ts";

/** The run that is monitored. */
export interface MonitorHost {
  runId: string;
  client: Client;
  access: Access;
  kubeconfig(): string;
  /** The run started the cluster, so nobody else has used it. */
  isOwnCluster: boolean;
  /** The namespace to watch if the whole cluster cannot be, and no case names one. */
  homeNamespace?: string;
  /** Aborts on an interrupt. */
  signal: AbortSignal;
  emit: Emit;
  listen(listener: (event: RunEvent) => void): () => void;
  /** The record so far. */
  events(): AsyncIterable<RunEvent>;
  storageDirectory: string;
  /** Of the controllers that the run started. Missing if it starts none. */
  activities?: readonly Activity[];
  controllerLogsSince?(at: number): { name: string; lines: string[]; isWhole: boolean }[];
}
