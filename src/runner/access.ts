// Chainsaw's overrides of parts of the kubeconfig.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AccessOverrides } from "../config/overrides.ts";
import type { ClusterConfig } from "../config/run-config.ts";
import { type Access, kubeconfigText, loadAccess, NoKubeconfigError } from "../kube/connection/kubeconfig.ts";
import { privateDirectory } from "../process/reaper.ts";
import { reasonOf, UserError } from "../util/errors.ts";
import { withoutUndefined } from "../util/fields.ts";

/** The overridden parts go into a private kubeconfig. */
export function accessOptions({ access: plain, kube }: ClusterConfig): AccessOverrides {
  if (!kube) return plain;
  const cluster = withoutUndefined({
    server: kube.server,
    "certificate-authority-data": contentOf(kube.certificateAuthority),
    "insecure-skip-tls-verify": kube.insecureSkipTlsVerify,
    "tls-server-name": kube.tlsServerName,
    "proxy-url": kube.proxyUrl,
    "disable-compression": kube.disableCompression,
  });
  const user = withoutUndefined({
    "client-certificate-data": contentOf(kube.clientCertificate),
    "client-key-data": contentOf(kube.clientKey),
    token: kube.token,
    username: kube.username,
    password: kube.password,
    "as-uid": kube.asUid,
    "as-groups": kube.asGroups,
  });
  const access = accessOrBlank(plain, kube.server);
  if (kube.insecureSkipTlsVerify) delete access.cluster["certificate-authority-data"];
  if (kube.token) delete access.user.tokenFile;
  const overridden = { ...access, cluster: { ...access.cluster, ...cluster }, user: { ...access.user, ...user } };
  const kubeconfig = join(privateDirectory("overrides"), "kubeconfig");
  writeFileSync(kubeconfig, kubeconfigText(overridden, access.context), { mode: 0o600 });
  return { ...plain, kubeconfig, context: undefined };
}

function accessOrBlank(options: AccessOverrides, server: string | undefined): Access {
  try {
    return loadAccess(options);
  } catch (error) {
    if (!(error instanceof NoKubeconfigError) || !server) throw error;
    return { context: "flags", server, cluster: { server }, user: { as: options.as } };
  }
}

function contentOf(file: string | undefined): string | undefined {
  try {
    return file ? readFileSync(file, "base64") : undefined;
  } catch (error) {
    throw new UserError(`cannot read ${file}: ${reasonOf(error)}`);
  }
}
