// Starts the three clusters that the cluster tests share. They get them with vitest's `inject`:
// "bareKubeconfig", "fullKubeconfig" (with the controller manager), "localKubeconfig" (with simulated nodes too) and
// "binDirectory" (holding kubectl). SEATRIAL_TEST_BARE_KUBECONFIG, SEATRIAL_TEST_FULL_KUBECONFIG and
// SEATRIAL_TEST_LOCAL_KUBECONFIG name running ones to use instead.
import { dirname } from "node:path";
import { startControlPlane } from "../../src/local/control-plane.ts";
import { startLocalCluster } from "../../src/local/local-cluster.ts";
import { cachedBinaries, findBinaries } from "../../src/process/binaries/find.ts";
import { findOnPath } from "../../src/process/path.ts";

const log = (text) => console.error(text);

async function findBinDirectory() {
  const programs = await findBinaries(["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"], {
    onProgress: log,
  });
  // A kubectl that came with the server: the one on PATH may be a slow wrapper, or of a distant version.
  const beside = findOnPath("kubectl", dirname(programs["kube-apiserver"]));
  return dirname(beside ?? (await cachedBinaries(["kubectl"], { onProgress: log })).kubectl);
}

export default async function setup(project) {
  project.provide("binDirectory", await findBinDirectory());
  const started = [];
  const share = async (key, given, start, options) => {
    if (given) return project.provide(key, given);
    const cluster = await start({ ...options, onDeath: log });
    started.push(cluster);
    project.provide(key, cluster.kubeconfig);
  };
  const teardown = () => Promise.all(started.map((cluster) => cluster.stop()));
  const results = await Promise.allSettled([
    share("bareKubeconfig", process.env.SEATRIAL_TEST_BARE_KUBECONFIG, startControlPlane),
    share("fullKubeconfig", process.env.SEATRIAL_TEST_FULL_KUBECONFIG, startControlPlane, { controllerManager: true }),
    share("localKubeconfig", process.env.SEATRIAL_TEST_LOCAL_KUBECONFIG, startLocalCluster),
  ]);
  const failure = results.find(({ status }) => status === "rejected");
  if (!failure) return teardown;
  await teardown();
  throw failure.reason;
}
