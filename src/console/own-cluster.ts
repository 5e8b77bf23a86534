import type { AccessOptions } from "../kube/connection/kubeconfig.ts";
import type { DialogueEnvironment } from "./transports/transport.ts";

/** For a dialogue outside any suite: the kubeconfig's cluster, reached only if the dialogue asks for it. */
export function ownCluster(options: AccessOptions & { namespace?: string; onWarning?(text: string): void }) {
  let reached: ReturnType<DialogueEnvironment["cluster"]> | undefined;
  const reach = async () => {
    const [{ loadAccess }, { Connection }, { Client }] = await Promise.all([
      import("../kube/connection/kubeconfig.ts"),
      import("../kube/connection/connection.ts"),
      import("../kube/client.ts"),
    ]);
    const access = loadAccess(options);
    const namespace = options.namespace ?? access.namespace ?? "default";
    return { client: new Client(new Connection(access, { onWarning: options.onWarning })), namespace };
  };
  return {
    cluster: () => (reached ??= reach()),
    close: async () => (await reached?.catch(() => undefined))?.client.connection.close(),
  };
}
