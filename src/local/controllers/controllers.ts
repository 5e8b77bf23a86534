// What the local cluster runs in place of parts of kube-controller-manager that make a test wait.
import { join } from "node:path";
import { Client } from "../../kube/client.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { loadAccess } from "../../kube/connection/kubeconfig.ts";
import { messageOf } from "../../util/errors.ts";
import { sharedController } from "../../util/time.ts";
import { clusterFiles, collectorFlags } from "../flags.ts";
import { Collector } from "./collector.ts";
import { runNamespaceController } from "./namespaces.ts";

export interface ControllersOptions {
  /** The cluster's. */
  folder: string;
  /** The path of kube-controller-manager. */
  controllerManager: string;
  log(line: string): void;
}

export interface OwnControllers {
  /** Resolves once the garbage collector knows every kind that there is now. */
  untilCollecting(signal?: AbortSignal): Promise<void>;
  stop(): Promise<void>;
}

/** They work in the background, and catch up with what happened before. */
export function startControllers({ folder, controllerManager, log }: ControllersOptions): OwnControllers {
  const kubeconfig = join(folder, clusterFiles.kubeconfig);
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
  const context = { client, signal, onError };
  runNamespaceController(context).catch((error) => onError("starting", error));
  const collector = new Collector(context, { file: controllerManager, flags: collectorFlags(), folder });
  const collecting = collector.run();
  return {
    untilCollecting: (bounded) => collector.untilCurrent(bounded),
    stop() {
      lifetime.abort(new Error("the controllers have stopped"));
      client.connection.close();
      return collecting;
    },
  };
}
