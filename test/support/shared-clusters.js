// The four clusters that the cluster tests share. They get them with vitest's `inject`:
// "bareKubeconfig", "fullKubeconfig" (with the controller manager), "localKubeconfig" (with simulated nodes too),
// "nodeKubeconfig" (with a real node and the busybox image, kept by "ordinaryUser") and "binDirectory" (holding
// kubectl). SEATRIAL_TEST_BARE_KUBECONFIG and its like name running ones to use instead.
//
// A cluster starts when a test first asks for it: request-cluster.js writes NAME.request, and waits for NAME.json.
// It writes FILE.ended too, and a cluster that no other file names is then stopped.
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readlinkSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { startControlPlane } from "../../src/local/control-plane.ts";
import { startLocalCluster } from "../../src/local/local-cluster.ts";
import { findNodeBinaries } from "../../src/local/node/binaries.ts";
import { cachedBinaries, findBinaries } from "../../src/process/binaries/find.ts";
import { findOnPath } from "../../src/process/path.ts";
import { undoIfAbandoned } from "../../src/process/reaper.ts";
import { attempt } from "../../src/util/errors.ts";
import { clustersNamedIn, stoppedEarly } from "./cluster-users.js";
import { busyboxArchive } from "./images.js";
import { asOrdinaryUser, isRoot, makeOrdinaryUser } from "./ordinary-user.js";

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

/**
 * Linux shares the processor by session. A server is one, and its clients are dozens, so it would not answer for
 * seconds on end. Only root may give it more.
 */
function raisePriority(kubeconfig) {
  if (!isRoot || !existsSync("/proc/self/autogroup")) return;
  const isOfCluster = (pid) => `${readlinkSync(`/proc/${pid}/cwd`)}/`.startsWith(`${dirname(kubeconfig)}/`);
  for (const pid of readdirSync("/proc").filter(Number))
    attempt(() => isOfCluster(pid) && writeFileSync(`/proc/${pid}/autogroup`, "-10"));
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
  const { filenamePattern, config } = project.vitest;
  const isWholeRun = !filenamePattern?.length && !config.testNamePattern && !config.watch;
  project.provide("clusterRequests", { directory, names: Object.keys(starters), isWholeRun });

  async function start(name) {
    const given = process.env[`SEATRIAL_TEST_${name.toUpperCase()}_KUBECONFIG`];
    const cluster = given
      ? { kubeconfig: given }
      : await starters[name](user).catch((error) => ({ error: error.message }));
    if (!given && cluster.kubeconfig) raisePriority(cluster.kubeconfig);
    writeFileSync(join(directory, name), JSON.stringify({ kubeconfig: cluster.kubeconfig, error: cluster.error }));
    renameSync(join(directory, name), join(directory, `${name}.json`));
    return cluster;
  }
  const clusters = {};
  const request = (name) => (clusters[name] ??= start(name));
  const stops = {};
  const stop = (name) => (stops[name] ??= clusters[name]?.then((cluster) => cluster.stop?.()));
  const { testFiles } = await project.globTestFiles();
  const unfinished = new Map(testFiles.map((file) => [file, clustersNamedIn(file)]));
  const watcher = watch(directory, (_, file) => {
    // Files use the bare one without naming it.
    if (file?.endsWith(".request")) [basename(file, ".request"), ...(isWholeRun ? ["bare"] : [])].forEach(request);
    if (!file?.endsWith(".ended") || !isWholeRun) return;
    unfinished.delete(decodeURIComponent(basename(file, ".ended")));
    const needed = [...unfinished.values()].flat();
    for (const name of stoppedEarly) if (!needed.includes(name)) stop(name);
  });

  return async () => {
    watcher.close();
    await Promise.all(Object.keys(clusters).map(stop));
    for (const path of [directory, user.home]) rmSync(path, { recursive: true });
  };
}
