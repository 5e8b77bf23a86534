// The node's name, addresses and paths. The ranges are kind's, which suites may name.

export const nodeName = "local-node";
export const nodeAddress = "172.18.0.2";
export const podCIDR = "10.244.0.0/16";
export const nodeServiceCIDR = "10.96.0.0/16";
/** The first two numbers of a /16. */
export const loadBalancerPrefix = "172.19";
export const clusterDomain = "cluster.local";

/** The interface that leads out of the cluster. Link-local addresses hide no host that a pod could want. */
export const uplink = { name: "uplink", address: "169.254.1.2", gateway: "169.254.1.1", resolver: "169.254.1.3" };

/** On the node's loopback. */
export const mirrorPort = 10_500;

/** In the cluster's folder. */
export const nodeFiles = {
  /** The node's whole file system. Everything else in the cluster's folder is out of the pods' sight. */
  root: "node",
  record: "node.json",
  mirror: "mirror.sock",
  resolver: "resolv.conf",
  nameServices: "nsswitch.conf",
};

/** In the node. */
export const binDirectory = "/opt/node/bin";
export const configDirectory = "/etc/kubernetes";
export const volumeDirectory = "/var/local-path-provisioner";

/** The whole environment of the node's programs, which a pod with hostPID can read. */
export const nodeEnvironment = { PATH: `${binDirectory}:/usr/sbin:/usr/bin:/sbin:/bin` };
