// Starts the two control planes that the cluster tests share. They get them with vitest's `inject`:
// "bareKubeconfig", "fullKubeconfig" (with the controller manager) and "binDirectory" (holding kubectl).
// SEATRIAL_TEST_BARE_KUBECONFIG and SEATRIAL_TEST_FULL_KUBECONFIG name running ones to use instead.
import { dirname } from "node:path";
import { startControlPlane } from "../../src/local/control-plane.ts";
import { findOnPath } from "../../src/process/path.ts";
import { cachedPrograms, findPrograms } from "../../src/process/programs/find.ts";

const log = (text) => console.error(text);

async function findBinDirectory() {
  const programs = await findPrograms(["etcd", "kube-apiserver", "kube-controller-manager"], { onProgress: log });
  // A kubectl that came with the server: the one on PATH may be a slow wrapper, or of a distant version.
  const beside = findOnPath("kubectl", dirname(programs["kube-apiserver"]));
  return dirname(beside ?? (await cachedPrograms(["kubectl"], { onProgress: log })).kubectl);
}

export default async function setup(project) {
  project.provide("binDirectory", await findBinDirectory());
  const started = [];
  const share = async (key, given, controllerManager) => {
    if (given) return project.provide(key, given);
    const cluster = await startControlPlane({ controllerManager, onDeath: log });
    started.push(cluster);
    project.provide(key, cluster.kubeconfig);
  };
  const teardown = () => Promise.all(started.map((cluster) => cluster.stop()));
  const results = await Promise.allSettled([
    share("bareKubeconfig", process.env.SEATRIAL_TEST_BARE_KUBECONFIG, false),
    share("fullKubeconfig", process.env.SEATRIAL_TEST_FULL_KUBECONFIG, true),
  ]);
  const failure = results.find(({ status }) => status === "rejected");
  if (!failure) return teardown;
  await teardown();
  throw failure.reason;
}
