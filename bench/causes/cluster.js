// The one local cluster that all runs share, and putting it back between them.
import { execFileSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { startLocalCluster } from "../../dist/index.js";
import { fixture, goEnv } from "./operator.js";

export const kubectl = (args, input) => execFileSync("kubectl", args, { input, encoding: "utf8" });

export const installCrd = (folder) => kubectl(["apply", "-f", join(folder, "config/crd/bases")]);

/** The garbage collector looks for new kinds every 30 s, which is longer than a step may take here. */
function waitForGarbageCollector() {
  kubectl(["wait", "--for=condition=Established", "crd/caches.cache.example.com"]);
  const { metadata } = JSON.parse(kubectl(["create", "-o", "json", "-k", join(fixture, "config/samples")]));
  // The collector removes the finalizer that a foreground deletion adds.
  kubectl(["delete", "cache", metadata.name, "--cascade=foreground", "--timeout=90s"]);
}

/** Points this process and its children at the new cluster. */
export async function startCluster() {
  const cluster = await startLocalCluster({ nodes: 1 });
  const PATH = [...cluster.binDirectories, process.env.PATH].join(delimiter);
  Object.assign(process.env, goEnv, { PATH, KUBECONFIG: cluster.kubeconfig, NO_COLOR: "1" });
  try {
    installCrd(fixture);
    waitForGarbageCollector();
  } catch (error) {
    await cluster.stop();
    throw error;
  }
  return cluster;
}

/** The tools skip their own cleanup, in which a buggy operator's finalizers would hold each for a whole timeout. */
export function clearCluster() {
  const { items } = JSON.parse(kubectl(["get", "caches", "--all-namespaces", "-o", "json"]));
  if (items.length > 0) {
    const caches = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    kubectl(["patch", "-f", "-", "--type=merge", "-p", '{"metadata":{"finalizers":null}}'], caches);
    kubectl(["delete", "-f", "-", "--wait=false", "--ignore-not-found"], caches);
  }
  kubectl([
    "delete",
    "configmaps",
    "--all-namespaces",
    "--field-selector=metadata.name=cache-directory",
    "--wait=false",
  ]);
}
