// How each program of the node is set up.
import { addressIn } from "./cidr.ts";
import {
  binDirectory,
  clusterDomain,
  configDirectory,
  mirrorPort,
  nodeAddress,
  nodeName,
  podCIDR,
  uplink,
} from "./layout.ts";
import { sandboxImage } from "./sandbox-image.ts";

export const inConfig = (name: string) => `${configDirectory}/${name}`;

/** Without overlayfs, each layer and container gets a copy of the files below it. */
export const snapshotters = ["overlayfs", "native"] as const;

export const containerdConfig = (snapshotter: string) => `version = 2
disabled_plugins = ${JSON.stringify(["aufs", "btrfs", "devmapper", "zfs"].map((name) => `io.containerd.snapshotter.v1.${name}`))}

[plugins."io.containerd.grpc.v1.cri"]
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
enable_unprivileged_ports = true
sandbox_image = "${sandboxImage}"
containerd.snapshotter = "${snapshotter}"
cni.bin_dir = "${binDirectory}"
cni.conf_dir = "/etc/cni/net.d"
registry.config_path = "/etc/containerd/certs.d"
`;

/** containerd 1.6 ignores a file that has no table `host`, and asks the registry itself. */
export const registryHosts = `server = "http://127.0.0.1:${mirrorPort}"\ncapabilities = ["pull", "resolve"]\n[host]\n`;

/** With ptp, all that pods send to each other is routed by the node, and so passes its firewall. */
export const cniConfig = {
  cniVersion: "0.4.0",
  name: "pods",
  plugins: [
    {
      type: "pod-network",
      ipam: {
        type: "host-local",
        dataDir: "/run/cni",
        ranges: [[{ subnet: podCIDR }]],
        routes: [{ dst: "0.0.0.0/0" }],
      },
    },
    { type: "portmap", capabilities: { portMappings: true } },
  ],
};

export const kubeletConfig = (serviceCIDR: string) => ({
  apiVersion: "kubelet.config.k8s.io/v1beta1",
  kind: "KubeletConfiguration",
  authentication: { anonymous: { enabled: false }, x509: { clientCAFile: inConfig("kubelet-ca.crt") } },
  authorization: { mode: "Webhook" },
  tlsCertFile: inConfig("kubelet.crt"),
  tlsPrivateKeyFile: inConfig("kubelet.key"),
  containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
  clusterDomain,
  clusterDNS: [addressIn(serviceCIDR, 10)],
  featureGates: { KubeletInUserNamespace: true },
  // Containers stay in the cgroup of whoever started the cluster.
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failCgroupV1: false,
  failSwapOn: false,
  // The disk and the memory are the host's, and how full they are is no reason to evict a pod or drop an image.
  evictionHard: { "memory.available": "0%", "nodefs.available": "0%", "nodefs.inodesFree": "0%" },
  imageGCHighThresholdPercent: 100,
  volumeStatsAggPeriod: "5s",
  volumePluginDir: "/var/lib/kubelet/volume-plugins",
  // Cases run side by side.
  maxPods: 250,
  kubeAPIQPS: 1000,
  kubeAPIBurst: 2000,
  eventRecordQPS: 1000,
  eventBurst: 2000,
  registryPullQPS: 0,
  serializeImagePulls: false,
  // A changed ConfigMap or Secret reaches a volume within this.
  syncFrequency: "10s",
});

export const kubeletFlags = (minor: number) => [
  // Without cgroups it panics in a resize, which it also attempts if a pod is deleted during a sync. 1.35 locks the gate.
  ...(minor < 35 ? ["--feature-gates=InPlacePodVerticalScaling=false"] : []),
  `--config=${inConfig("kubelet.json")}`,
  `--kubeconfig=${inConfig("kubelet.conf")}`,
  `--hostname-override=${nodeName}`,
  `--node-ip=${nodeAddress}`,
];

export const kubeProxyFlags = [
  `--kubeconfig=${inConfig("kube-proxy.conf")}`,
  `--hostname-override=${nodeName}`,
  "--proxy-mode=iptables",
  `--cluster-cidr=${podCIDR}`,
  // A webhook is called as soon as its pod is ready.
  "--iptables-min-sync-period=0s",
  // These are settings of the whole kernel.
  "--conntrack-max-per-core=0",
  "--conntrack-tcp-timeout-established=0",
  "--conntrack-tcp-timeout-close-wait=0",
];

/** Nothing is cached, so a Service is known as soon as it is made. */
export const corefile = (hasWayOut: boolean) => `${clusterDomain} in-addr.arpa ip6.arpa {
  bind ${nodeAddress}
  errors
  kubernetes {
    kubeconfig ${inConfig("coredns.conf")}
    pods insecure
  }
}
. {
  bind ${nodeAddress}
  errors
  ${hasWayOut ? `forward . ${uplink.resolver}` : "template ANY ANY {\n    rcode NXDOMAIN\n  }"}
}
`;
