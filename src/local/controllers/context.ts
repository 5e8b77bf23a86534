import type { Client } from "../../kube/client.ts";

export interface ControllerContext {
  client: Client;
  /** Ends the controller. */
  signal: AbortSignal;
  onError(topic: string, error: unknown): void;
}
