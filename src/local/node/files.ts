// What the node's file system holds before it starts: keys, settings, and the little that programs expect in /etc.
import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../util/errors.ts";
import { writeKubeconfig, writeKubeletCredentials } from "../credentials.ts";
import { clusterFiles } from "../flags.ts";
import type { Authority } from "../pki.ts";
import { loopback } from "../ports.ts";
import { binDirectory, clusterDomain, nodeAddress, nodeFiles, nodeName } from "./layout.ts";
import { podNetworkPlugin } from "./policies.ts";
import {
  cniConfig,
  containerdConfig,
  corefile,
  inConfig,
  kubeletConfig,
  registryHosts,
  snapshotters,
} from "./settings.ts";

export const dnsUser = "system:coredns";

interface Facts {
  authority: Authority;
  port: number;
  serviceCIDR: string;
}

export async function writeNodeFiles(folder: string, { authority, port, serviceCIDR }: Facts): Promise<void> {
  await writeKubeletCredentials(folder, nodeAddress);
  const root = join(folder, nodeFiles.root);
  const read = (file: string) => readFileSync(join(folder, file), "utf8");
  const files = {
    "/etc/hosts": `127.0.0.1 localhost\n::1 localhost\n${nodeAddress} ${nodeName}\n`,
    "/etc/resolv.conf": `nameserver ${nodeAddress}\n`,
    "/etc/passwd": "root:x:0:0::/:/bin/sh\n",
    "/etc/group": "root:x:0:\n",
    "/etc/machine-id": `${randomBytes(16).toString("hex")}\n`,
    "/etc/os-release": 'PRETTY_NAME="seatrial"\n',
    "/etc/cni/net.d/pods.conflist": JSON.stringify(cniConfig),
    "/etc/containerd/certs.d/_default/hosts.toml": registryHosts,
    ...Object.fromEntries(snapshotters.map((name) => [`/etc/containerd/${name}.toml`, containerdConfig(name)])),
    [inConfig("kubelet.json")]: JSON.stringify(kubeletConfig(serviceCIDR)),
    [inConfig("kubelet-ca.crt")]: read(clusterFiles.kubeletAuthority),
    [inConfig("kubelet.crt")]: read(clusterFiles.kubeletServing),
    [inConfig("kubelet.key")]: read(clusterFiles.kubeletServingKey),
    [inConfig("Corefile")]: corefile(true),
    [inConfig("Corefile.closed")]: corefile(false),
  };
  for (const [name, text] of Object.entries({ ...files, [`${binDirectory}/pod-network`]: podNetworkPlugin })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text, { mode: name.startsWith(binDirectory) ? 0o755 : 0o644 });
  }
  const clients: [string, string, string[]][] = [
    ["kubelet", `system:node:${nodeName}`, ["system:nodes"]],
    ["kube-proxy", "system:kube-proxy", []],
    ["coredns", dnsUser, []],
  ];
  const server = { server: `https://${loopback}:${port}`, authority: authority.certificate };
  for (const [name, user, groups] of clients)
    writeKubeconfig(join(root, inConfig(`${name}.conf`)), {
      ...server,
      ...(await authority.issueClient(user, groups)),
    });
  writeResolverFiles(folder);
}

/** For controllers. The host's name services may ask its own DNS server, or send `.local` to multicast DNS. */
function writeResolverFiles(folder: string): void {
  const resolver = `nameserver ${nodeAddress}\nsearch svc.${clusterDomain} ${clusterDomain}\noptions ndots:5\n`;
  writeFileSync(join(folder, nodeFiles.resolver), resolver);
  const others = (attempt(() => readFileSync("/etc/nsswitch.conf", "utf8")) ?? "").replace(/^\s*hosts:.*/gm, "");
  writeFileSync(join(folder, nodeFiles.nameServices), `${others}\nhosts: files dns\n`);
}
