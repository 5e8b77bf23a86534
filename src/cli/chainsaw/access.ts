// Chainsaw's --kube-* flags, which override parts of the kubeconfig.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Access, kubeconfigText, loadAccess, NoKubeconfigError } from "../../kube/connection/kubeconfig.ts";
import { privateDirectory } from "../../process/reaper.ts";
import { reasonOf, UserError, type Warn } from "../../util/errors.ts";
import type { AccessFlags } from "../flags.ts";
import type { KubeFlags } from "./flags.ts";

const givenOf = (fields: object) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

/** What no flag of ours can say goes into a private kubeconfig. */
export function overriddenAccess(flags: AccessFlags & KubeFlags, warn: Warn): AccessFlags {
  if (flags.kubeCluster !== undefined || flags.kubeUser !== undefined) {
    throw new UserError("--kube-cluster and --kube-user are not supported; name a context with --kube-context");
  }
  if (flags.kubeRequestTimeout) warn("--kube-request-timeout has no effect: each operation has its own timeout");
  const plain = {
    kubeconfig: flags.kubeconfig,
    context: flags.kubeContext ?? flags.context,
    as: flags.kubeAs ?? flags.as,
  };
  const cluster = givenOf({
    server: flags.kubeServer,
    "certificate-authority-data": contentOf(flags.kubeCertificateAuthority),
    "insecure-skip-tls-verify": flags.kubeInsecureSkipTlsVerify,
    "tls-server-name": flags.kubeTlsServerName,
    "proxy-url": flags.kubeProxyUrl,
    "disable-compression": flags.kubeDisableCompression,
  });
  const user = givenOf({
    "client-certificate-data": contentOf(flags.kubeClientCertificate),
    "client-key-data": contentOf(flags.kubeClientKey),
    token: flags.kubeToken,
    username: flags.kubeUsername,
    password: flags.kubePassword,
    "as-uid": flags.kubeAsUid,
    "as-groups": flags.kubeAsGroup,
  });
  if (Object.keys({ ...cluster, ...user }).length === 0) return plain;
  const access = accessOrBlank(plain, flags.kubeServer);
  if (flags.kubeInsecureSkipTlsVerify) delete access.cluster["certificate-authority-data"];
  if (flags.kubeToken) delete access.user.tokenFile;
  const overridden = { ...access, cluster: { ...access.cluster, ...cluster }, user: { ...access.user, ...user } };
  const kubeconfig = join(privateDirectory("overrides"), "kubeconfig");
  writeFileSync(kubeconfig, kubeconfigText(overridden, access.context), { mode: 0o600 });
  return { ...plain, kubeconfig, context: undefined };
}

function accessOrBlank(flags: AccessFlags, server: string | undefined): Access {
  try {
    return loadAccess(flags);
  } catch (error) {
    if (!(error instanceof NoKubeconfigError) || !server) throw error;
    return { context: "flags", server, cluster: { server }, user: { as: flags.as } };
  }
}

function contentOf(file: string | undefined): string | undefined {
  try {
    return file ? readFileSync(file, "base64") : undefined;
  } catch (error) {
    throw new UserError(`cannot read ${file}: ${reasonOf(error)}`);
  }
}
