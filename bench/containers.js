// What a real node costs beside simulated ones, with binaries and images cached. Its exit code is 1 if a target is missed.
// Usage: node bench/containers.js [RUNS]
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { busyboxArchive } from "../test/support/images.js";
import { read } from "./measure.js";
import { bin, load, median, printTable, scratch } from "./support.js";

const env = { ...process.env, XDG_STATE_HOME: scratch };
const output = (program, args) => execFileSync(program, args, { env, encoding: "utf8", stdio: "pipe" }).trim();
const cluster = (...args) => output(process.execPath, [bin, "cluster", ...args]);

/** Shared pages are divided among the processes that have them. */
function megabytesOf(pids) {
  const parents = readdirSync("/proc").map((pid) => [
    Number(pid),
    Number(/^PPid:\s*(\d+)/m.exec(read(`/proc/${pid}/status`))?.[1]),
  ]);
  const all = new Set(pids);
  for (const pid of all) for (const [child, parent] of parents) if (parent === pid) all.add(child);
  return (
    [...all].reduce((sum, pid) => sum + Number(/^Pss:\s*(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0), 0) /
    1024
  );
}

function measure(flags) {
  const began = performance.now();
  const kubeconfig = cluster("up", ...flags);
  const { programs, binDirectories } = JSON.parse(read(join(dirname(kubeconfig), "cluster.json")));
  const kubectl = (...args) =>
    output(join(binDirectories[0], "kubectl"), ["--kubeconfig", kubeconfig, "--cache-dir=", ...args]);
  kubectl("run", "first", "--image=seatrial.test/busybox:1", "--", "sleep", "1000");
  kubectl("wait", "--for=condition=Ready", "pod/first");
  const ready = performance.now() - began;
  const megabytes = megabytesOf(programs.map(({ pid }) => pid));
  const stopping = performance.now();
  cluster("down");
  return { ready, megabytes, stopped: performance.now() - stopping };
}

const flags = { simulated: [], real: ["--containers", "--load-image", await busyboxArchive()] };
const runs = Array.from({ length: Number(process.argv[2] ?? 3) }, () => ({
  simulated: measure(flags.simulated),
  real: measure(flags.real),
}));
const of = (nodes, figure) => median(runs.map((run) => run[nodes][figure]));
printTable(
  Object.keys(flags).map((nodes) => ({
    Nodes: nodes,
    "First pod ready": `${(of(nodes, "ready") / 1000).toFixed(1)} s`,
    "Stopped in": `${(of(nodes, "stopped") / 1000).toFixed(2)} s`,
    "Memory (PSS)": `${Math.round(of(nodes, "megabytes"))} MB`,
  })),
);
const ratio = of("real", "ready") / of("simulated", "ready");
const added = of("real", "megabytes") - of("simulated", "megabytes");
console.log(`\nThe real node takes ${ratio.toFixed(2)} times as long, and adds ${Math.round(added)} MB; ${load()}`);
process.exitCode = ratio <= 2.5 && of("real", "stopped") < 2000 && added < 300 ? 0 : 1;
