// The four clusters that the cluster tests share. They get them with vitest's `inject`:
// "bareKubeconfig", "fullKubeconfig" (with the controller manager), "localKubeconfig" (with simulated nodes too),
// "nodeKubeconfig" (with a real node and the busybox image, kept by "ordinaryUser") and "binDirectory" (holding
// kubectl). SEATRIAL_TEST_BARE_KUBECONFIG and its like name running ones to use instead.
//
// A cluster starts when a test first asks for it: request-cluster.js writes NAME.request, and waits for NAME.json.
import { execFile } from "node:child_process";
import { mkdtempSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { startControlPlane } from "../../src/local/control-plane.ts";
import { startLocalCluster } from "../../src/local/local-cluster.ts";
import { findNodeBinaries } from "../../src/local/node/binaries.ts";
import { cachedBinaries, findBinaries } from "../../src/process/binaries/find.ts";
import { findOnPath } from "../../src/process/path.ts";
import { undoIfAbandoned } from "../../src/process/reaper.ts";
import { busyboxArchive } from "./images.js";
import { asOrdinaryUser, makeOrdinaryUser } from "./ordinary-user.js";

const log = (text) => console.error(text);

async function findBinDirectory() {
  const programs = await findBinaries(["etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"], {
    onProgress: log,
  });
  // A kubectl that came with the server: the one on PATH may be a slow wrapper, or of a distant version.
  const beside = findOnPath("kubectl", dirname(programs["kube-apiserver"]));
  return dirname(beside ?? (await cachedBinaries(["kubectl"], { onProgress: log })).kubectl);
}

async function nodeBinDirectories() {
  const binaries = await findNodeBinaries({ onProgress: log });
  const server = await findBinaries(["etcd", "kube-apiserver"]);
  return [...new Set(Object.values({ ...binaries, ...server }).map((file) => dirname(file)))];
}

async function startNode(user) {
  const seatrial = (...args) => {
    const { argv, env } = asOrdinaryUser(user, [process.execPath, resolve("dist/seatrial.js"), "cluster", ...args]);
    return ["env", ...Object.entries(env).map((pair) => pair.join("=")), ...argv];
  };
  const run = ([program, ...args]) => promisify(execFile)(program, args, { cwd: user.home });
  const callOff = undoIfAbandoned(seatrial("down"));
  const stop = () => run(seatrial("down")).then(callOff);
  return run(seatrial("up", "--containers", "--offline", "--load-image", await busyboxArchive())).then(
    ({ stdout }) => ({ kubeconfig: stdout.trim(), stop }),
    ({ stderr }) => ({ error: stderr, stop }),
  );
}

const starters = {
  bare: () => startControlPlane({ onDeath: log }),
  full: () => startControlPlane({ onDeath: log, controllerManager: true, ownControllers: true }),
  local: () => startLocalCluster({ onDeath: log }),
  node: startNode,
};

export default async function setup(project) {
  const binDirectory = await findBinDirectory();
  project.provide("binDirectory", binDirectory);
  const user = makeOrdinaryUser([binDirectory, ...(await nodeBinDirectories())]);
  project.provide("ordinaryUser", user);
  const directory = mkdtempSync(join(tmpdir(), "cluster-requests-"));
  project.provide("clusterRequests", { directory, names: Object.keys(starters) });

  async function start(name) {
    const given = process.env[`SEATRIAL_TEST_${name.toUpperCase()}_KUBECONFIG`];
    const cluster = given
      ? { kubeconfig: given }
      : await starters[name](user).catch((error) => ({ error: error.message }));
    writeFileSync(join(directory, name), JSON.stringify({ kubeconfig: cluster.kubeconfig, error: cluster.error }));
    renameSync(join(directory, name), join(directory, `${name}.json`));
    return cluster;
  }
  const clusters = {};
  const request = (name) => (clusters[name] ??= start(name));
  // A run of all files needs all three, and waiting for one would stall the tests that run beside the one that asks.
  const { filenamePattern, config } = project.vitest;
  const along = filenamePattern?.length || config.testNamePattern ? [] : ["bare", "full", "local"];
  const watcher = watch(directory, (_, file) => {
    if (file?.endsWith(".request")) for (const name of [basename(file, ".request"), ...along]) request(name);
  });

  return async () => {
    watcher.close();
    await Promise.all(Object.values(clusters).map(async (cluster) => (await cluster).stop?.()));
    for (const path of [directory, user.home]) rmSync(path, { recursive: true });
  };
}
