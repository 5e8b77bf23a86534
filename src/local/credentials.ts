// The keys, certificates and kubeconfigs in a control plane's folder.
import { generateKeyPairSync } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { clusterFiles, frontProxyUser, serviceAddress } from "./flags.ts";
import type { Authority, KeyAndCertificate } from "./pki.ts";
import { loopback } from "./ports.ts";

/** All that a client needs to reach the API server. */
export interface AdminAccess extends KeyAndCertificate {
  server: string;
  authority: string;
}

function writePrivate(file: string, text: string): void {
  writeFileSync(file, text, { mode: 0o600 });
}

function writePair(
  folder: string,
  name: "authority" | "serving" | "frontProxyClient" | `kubelet${"Serving" | "Client"}`,
  pair: KeyAndCertificate,
) {
  writePrivate(join(folder, clusterFiles[name]), pair.certificate);
  writePrivate(join(folder, clusterFiles[`${name}Key`]), pair.key);
}

/** Writes what the servers read, and returns the authority that they trust. */
export async function writeServerCredentials(folder: string, addresses: string[] = []): Promise<Authority> {
  const { createAuthority } = await import("./pki.ts");
  const authority = await createAuthority("seatrial");
  const serving = await authority.issueServer([
    "localhost",
    loopback,
    serviceAddress,
    ...addresses,
    "kubernetes",
    "kubernetes.default",
    "kubernetes.default.svc",
    "kubernetes.default.svc.cluster.local",
  ]);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const accountKey = privateKey.export({ type: "sec1", format: "pem" }).toString();
  writePair(folder, "authority", authority);
  writePair(folder, "serving", serving);
  writePrivate(join(folder, clusterFiles.serviceAccountKey), accountKey);
  // Its client may name any user in a header, so it cannot be the authority that signs approved requests.
  const frontProxy = await createAuthority("seatrial-front-proxy");
  writePrivate(join(folder, clusterFiles.frontProxyAuthority), frontProxy.certificate);
  writePair(folder, "frontProxyClient", await frontProxy.issueClient(frontProxyUser, []));
  return authority;
}

/** The kubelets get an authority of their own, as the cluster's signs for anyone whose request is approved. */
export async function writeKubeletCredentials(folder: string, address = loopback): Promise<void> {
  const { createAuthority } = await import("./pki.ts");
  const authority = await createAuthority("seatrial-kubelets");
  writePrivate(join(folder, clusterFiles.kubeletAuthority), authority.certificate);
  writePair(folder, "kubeletServing", await authority.issueServer([address]));
  writePair(folder, "kubeletClient", await authority.issueClient("kube-apiserver", ["system:masters"]));
}

export function readKubeletKeys(folder: string): KeyAndCertificate & { authority: string } {
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  return {
    authority: read(clusterFiles.kubeletAuthority),
    certificate: read(clusterFiles.kubeletServing),
    key: read(clusterFiles.kubeletServingKey),
  };
}

export function writeKubeconfig(file: string, access: AdminAccess): void {
  const base64 = (pem: string) => Buffer.from(pem).toString("base64");
  // Block YAML, because scripts grep kubeconfigs for such lines as `server:`.
  writePrivate(
    file,
    `apiVersion: v1
kind: Config
current-context: seatrial
contexts:
- name: seatrial
  context:
    cluster: seatrial
    user: seatrial
clusters:
- name: seatrial
  cluster:
    server: ${access.server}
    certificate-authority-data: ${base64(access.authority)}
users:
- name: seatrial
  user:
    client-certificate-data: ${base64(access.certificate)}
    client-key-data: ${base64(access.key)}
`,
  );
}
