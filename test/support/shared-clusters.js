// The three clusters that the cluster tests share. They get them with vitest's `inject`:
// "bareKubeconfig", "fullKubeconfig" (with the controller manager), "localKubeconfig" (with simulated nodes too) and
// "binDirectory" (holding kubectl). SEATRIAL_TEST_BARE_KUBECONFIG, SEATRIAL_TEST_FULL_KUBECONFIG and
// SEATRIAL_TEST_LOCAL_KUBECONFIG name running ones to use instead.
//
// A cluster starts when a test first asks for it: request-cluster.js writes NAME.request, and waits for NAME.json.
import { mkdtempSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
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

const starters = {
  bare: () => startControlPlane({ onDeath: log }),
  full: () => startControlPlane({ onDeath: log, controllerManager: true, ownControllers: true }),
  local: () => startLocalCluster({ onDeath: log }),
};

export default async function setup(project) {
  project.provide("binDirectory", await findBinDirectory());
  const directory = mkdtempSync(join(tmpdir(), "cluster-requests-"));
  project.provide("clusterRequests", { directory, names: Object.keys(starters) });

  async function start(name) {
    const given = process.env[`SEATRIAL_TEST_${name.toUpperCase()}_KUBECONFIG`];
    const cluster = given ? { kubeconfig: given } : await starters[name]().catch((error) => ({ error: error.message }));
    writeFileSync(join(directory, name), JSON.stringify({ kubeconfig: cluster.kubeconfig, error: cluster.error }));
    renameSync(join(directory, name), join(directory, `${name}.json`));
    return cluster;
  }
  const clusters = {};
  const request = (name) => (clusters[name] ??= start(name));
  const watcher = watch(directory, (_, file) => file?.endsWith(".request") && request(basename(file, ".request")));
  // A run of all files needs all three, and waiting for one would stall the tests that run beside the one that asks.
  const { filenamePattern, config } = project.vitest;
  if (!filenamePattern?.length && !config.testNamePattern) await Promise.all(Object.keys(starters).map(request));

  return async () => {
    watcher.close();
    await Promise.all(Object.values(clusters).map(async (cluster) => (await cluster).stop?.()));
    rmSync(directory, { recursive: true });
  };
}
