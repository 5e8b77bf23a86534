import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { resolve } from "node:path";
import { orFail, UserError } from "../../util/errors.ts";
import type { Access } from "./access.ts";
import { parseAddress, serverSchemes } from "./address.ts";

export const serviceAccountFolder = "/var/run/secrets/kubernetes.io/serviceaccount";

export function isInPod(env: NodeJS.ProcessEnv): boolean {
  return Boolean(env.KUBERNETES_SERVICE_HOST && env.KUBERNETES_SERVICE_PORT);
}

/** The pod's own service account, if this is a pod that has one mounted. */
export function inClusterAccess(env: NodeJS.ProcessEnv, folder: string): Access | undefined {
  const tokenFile = resolve(folder, "token");
  if (!isInPod(env) || !existsSync(tokenFile)) return undefined;
  const host = env.KUBERNETES_SERVICE_HOST ?? "";
  const address = `https://${isIPv6(host) ? `[${host}]` : host}:${env.KUBERNETES_SERVICE_PORT}`;
  const server = parseAddress(address, serverSchemes)?.origin;
  if (!server) throw new UserError("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT do not make an address");
  return {
    context: "in-cluster",
    server,
    namespace: readIfPresent(resolve(folder, "namespace"))?.toString().trim() || undefined,
    cluster: { server, "certificate-authority-data": readIfPresent(resolve(folder, "ca.crt"))?.toString("base64") },
    user: { tokenFile },
  };
}

function readIfPresent(file: string): Buffer | undefined {
  return existsSync(file) ? orFail("cannot read the service account", () => readFileSync(file), { file }) : undefined;
}
