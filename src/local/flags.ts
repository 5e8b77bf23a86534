// How each program of the control plane is set up. Paths are relative to the cluster's folder, where all of them run.
import { loopback } from "./ports.ts";

export const clusterFiles = {
  authority: "ca.crt",
  authorityKey: "ca.key",
  serving: "apiserver.crt",
  servingKey: "apiserver.key",
  serviceAccountKey: "service-accounts.key",
  frontProxyAuthority: "front-proxy-ca.crt",
  frontProxyClient: "front-proxy-client.crt",
  frontProxyClientKey: "front-proxy-client.key",
  kubeconfig: "kubeconfig",
  schedulerConfig: "scheduler.json",
  kubeletAuthority: "kubelet-ca.crt",
  kubeletServing: "kubelet.crt",
  kubeletServingKey: "kubelet.key",
  kubeletClient: "kubelet-client.crt",
  kubeletClientKey: "kubelet-client.key",
};

/** Who the API server is to an extension API server. */
export const frontProxyUser = "front-proxy-client";

const serviceRange = "10.0.0.0/24";
/** The `kubernetes` Service takes the range's first address. */
export const serviceAddress = "10.0.0.1";

// Unix sockets in the private folder, which no other user can reach. etcd wants their names in the form of host:port.
export const etcdSocket = "etcd:0";
const etcdUrl = `unix://${etcdSocket}`;
const etcdPeerUrl = "unix://etcd-peer:0";

type Flags = Record<string, string | number | boolean>;

function toArguments(flags: Flags): string[] {
  return Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
}

export function etcdFlags(): string[] {
  return toArguments({
    "data-dir": "etcd",
    "listen-client-urls": etcdUrl,
    "advertise-client-urls": etcdUrl,
    "listen-peer-urls": etcdPeerUrl,
    "unsafe-no-fsync": true,
    // The cached roles are restored in one transaction.
    "max-txn-ops": 1024,
    // A single member still waits for one election before it serves. Faster ticks would keep an idle one busy.
    "heartbeat-interval": 40,
    "election-timeout": 200,
  });
}

export function apiServerFlags(
  port: number,
  hasControllers: boolean,
  hasNodes: boolean,
  serviceCIDR = serviceRange,
  nodeAddress?: string,
): string[] {
  return toArguments({
    "etcd-servers": etcdUrl,
    "bind-address": loopback,
    "secure-port": port,
    // Without these it needs a default route, and refuses to publish a loopback endpoint.
    "advertise-address": loopback,
    "endpoint-reconciler-type": "none",
    "tls-cert-file": clusterFiles.serving,
    "tls-private-key-file": clusterFiles.servingKey,
    "client-ca-file": clusterFiles.authority,
    // The aggregation layer, as kubeadm sets it up.
    "requestheader-client-ca-file": clusterFiles.frontProxyAuthority,
    "requestheader-allowed-names": frontProxyUser,
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
    "proxy-client-cert-file": clusterFiles.frontProxyClient,
    "proxy-client-key-file": clusterFiles.frontProxyClientKey,
    "authorization-mode": "RBAC",
    "service-account-issuer": `https://${loopback}:${port}/`,
    "service-account-key-file": clusterFiles.serviceAccountKey,
    "service-account-signing-key-file": clusterFiles.serviceAccountKey,
    "service-cluster-ip-range": serviceCIDR,
    "allow-privileged": true,
    "enable-priority-and-fairness": false,
    // With no controller to make default service accounts, this plugin would refuse every pod.
    ...(hasControllers ? {} : { "disable-admission-plugins": "ServiceAccount" }),
    ...(hasNodes ? apiServerFlagsForNodes : {}),
    ...(nodeAddress ? apiServerFlagsForRealNode(nodeAddress) : {}),
  });
}

/** The user's flags replace ours of the same name, except that they add to the gates and the plugins that are off. */
export function withUserFlags(own: string[], given: string[] = []): string[] {
  const nameOf = (flag: string) => flag.replace(/=.*/s, "");
  const replaced = new Set(given.map(nameOf));
  for (const name of ["--disable-admission-plugins", "--feature-gates"]) replaced.delete(name);
  // The server refuses the two together.
  if (replaced.has("--authorization-config")) replaced.add("--authorization-mode");
  return [...own.filter((flag) => !replaced.has(nameOf(flag))), ...given];
}

const managerFlags: Flags = {
  kubeconfig: clusterFiles.kubeconfig,
  "leader-elect": false,
  "secure-port": 0,
  "kube-api-qps": 1000,
  "kube-api-burst": 2000,
};

export function collectorFlags(): string[] {
  // Cases run side by side.
  return toArguments({ ...managerFlags, controllers: "garbagecollector,resourcequota", "concurrent-gc-syncs": 50 });
}

export function controllerManagerFlags(hasNodes: boolean, hasOwnControllers: boolean): string[] {
  return toArguments({
    ...managerFlags,
    "root-ca-file": clusterFiles.authority,
    "service-account-private-key-file": clusterFiles.serviceAccountKey,
    "cluster-signing-cert-file": clusterFiles.authority,
    "cluster-signing-key-file": clusterFiles.authorityKey,
    // The default is a system folder, which it would try to create.
    "flex-volume-plugin-dir": "flex-volumes",
    // `controllers/` runs these.
    ...(hasOwnControllers ? { controllers: "*,-namespace,-garbagecollector,-resourcequota" } : {}),
    ...(hasNodes ? controllerManagerFlagsForNodes : {}),
  });
}

const apiServerFlagsForNodes: Flags = {
  "kubelet-certificate-authority": clusterFiles.kubeletAuthority,
  "kubelet-client-certificate": clusterFiles.kubeletClient,
  "kubelet-client-key": clusterFiles.kubeletClientKey,
};

/** It runs in the node's network, so all its addresses are inside the cluster. */
const apiServerFlagsForRealNode = (address: string): Flags => ({
  "bind-address": "0.0.0.0",
  "advertise-address": address,
  "endpoint-reconciler-type": "lease",
  "kubelet-preferred-address-types": "InternalIP",
  "authorization-mode": "Node,RBAC",
  "enable-admission-plugins": "NodeRestriction",
  "service-account-issuer": "https://kubernetes.default.svc.cluster.local",
});

const controllerManagerFlagsForNodes: Flags = {
  // A claim that is not bound at the first attempt waits for this.
  "pvclaimbinder-sync-period": "2s",
  // So that a node that goes down is tainted within a second or two.
  "node-monitor-period": "1s",
  "node-eviction-rate": 100,
};

/** These settings need a file, because their flags are deprecated or missing. */
export const schedulerConfig = (minorVersion: number) => ({
  apiVersion: `kubescheduler.config.k8s.io/${minorVersion < 22 ? "v1beta1" : minorVersion < 25 ? "v1beta2" : "v1"}`,
  kind: "KubeSchedulerConfiguration",
  clientConnection: { kubeconfig: clusterFiles.kubeconfig, qps: 1000, burst: 2000 },
  leaderElection: { leaderElect: false },
  podMaxBackoffSeconds: 2,
});

export function schedulerFlags(): string[] {
  return toArguments({ config: clusterFiles.schedulerConfig, "secure-port": 0 });
}
