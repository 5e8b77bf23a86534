// What the local cluster runs in place of parts of kube-controller-manager that make a test wait.
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import { messageOf } from "../../util/errors.ts";
import { sharedController } from "../../util/time.ts";
import { runNamespaceController } from "./namespaces.ts";

export interface ControllersOptions {
  kubeconfig: string;
  log(line: string): void;
}

/** They work in the background, and catch up with what happened before. Gives the function that stops them. */
export function startControllers({ kubeconfig, log }: ControllersOptions): () => void {
  // No proxy that the environment names could reach this machine's loopback.
  const client = new Client(new Connection(loadAccess({ kubeconfig }), { env: {} }));
  const lifetime = sharedController();
  const { signal } = lifetime;
  let lastMessage: string | undefined;
  const onError = (topic: string, error: unknown) => {
    // An outage would otherwise fill the disk.
    if (signal.aborted || messageOf(error) === lastMessage) return;
    lastMessage = messageOf(error);
    log(`${new Date().toISOString()} ${topic}: ${lastMessage}`);
  };
  runNamespaceController({ client, signal, onError }).catch((error) => onError("starting", error));
  return () => {
    lifetime.abort(new Error("the controllers have stopped"));
    client.connection.close();
  };
}
