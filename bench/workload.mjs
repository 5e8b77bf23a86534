#!/usr/bin/env node
// Times the reference workload on one cluster: seatrial, the floor, and any peer whose binary is given.
// Usage: workload.mjs [--kuttl PATH] [--chainsaw PATH] [--cases 48] [--parallel 8] [--rounds 3] [--only NAME,…]
//                     [--measure teardown,no-teardown,requests] [--baseline OTHER/dist/seatrial.js]
// It starts a control plane with the controller manager. CPU time and peak memory are read from /proc, so it needs Linux.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startCluster } from "./cluster.js";
import { bin, here, load, makeSuite, median, printTable, scratch } from "./support.js";

const text = (fallback) => ({ type: "string", default: fallback });
const { cases, parallel, rounds, kuttl, chainsaw, only, measure, baseline } = parseArgs({
  options: {
    cases: text("48"),
    parallel: text("8"),
    rounds: text("3"),
    kuttl: text(),
    chainsaw: text(),
    only: text(),
    baseline: text(),
    measure: text("teardown,no-teardown,requests"),
  },
}).values;

const harness = (program, folder, ...flags) => [...program, "test", folder, "--parallel", parallel, ...flags];
const seatrial = [process.execPath, bin];
const contestants = Object.entries({
  floor: [process.execPath, here("floor.mjs"), cases, parallel],
  seatrial: harness(seatrial, "kuttl"),
  "seatrial-no-monitors": harness(seatrial, "kuttl", "--monitors", "off"),
  "seatrial-chainsaw-format": harness(seatrial, "chainsaw"),
  "seatrial-fast-deletion": harness(seatrial, "chainsaw", "--fast-namespace-deletion"),
  baseline: baseline && harness([process.execPath, resolve(baseline)], "kuttl"),
  "baseline-chainsaw-format": baseline && harness([process.execPath, resolve(baseline)], "chainsaw"),
  kuttl: kuttl && harness([resolve(kuttl)], "kuttl", "--suppress-log", "events"),
  chainsaw: chainsaw && harness([resolve(chainsaw)], "chainsaw", "--quiet"),
  "chainsaw-fast-deletion":
    chainsaw && harness([resolve(chainsaw)], "chainsaw", "--quiet", "--fast-namespace-deletion"),
}).filter(([name, command]) => command && (!only || only.split(",").includes(name)));

const cluster = await startCluster({ controllerManager: true });
const namespaces = async () => (await cluster.send("GET", "/api/v1/namespaces")).items.map(({ metadata }) => metadata);
const isOfACase = ({ name }) => name !== "default" && !name.startsWith("kube-");

/** So that no run pays for what the one before it left. */
async function emptyCluster() {
  for (const { name, deletionTimestamp } of (await namespaces()).filter(isOfACase)) {
    if (!deletionTimestamp) await cluster.send("DELETE", `/api/v1/namespaces/${name}`);
  }
  while ((await namespaces()).some(isOfACase)) await sleep(250);
}

async function time([program, ...args], KUBECONFIG = process.env.KUBECONFIG) {
  const start = performance.now();
  const env = { ...process.env, KUBECONFIG };
  const child = spawn(program, args, { cwd: scratch, env, stdio: ["ignore", "pipe", "pipe"] });
  const output = Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
  let megabytes = 0;
  let cpuSeconds = 0;
  const sampler = setInterval(() => {
    const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"));
    megabytes = Math.max(megabytes, ((peak?.[1] ?? 0) * 1024) / 1e6);
    // utime and stime, in hundredths of a second.
    const [user, system] = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ").at(-1).split(" ").slice(11);
    cpuSeconds = (Number(user) + Number(system)) / 100;
  }, 50);
  const [code] = await once(child, "exit");
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  if (code !== 0) throw new Error(`${args.join(" ")} failed:\n${Buffer.concat((await output).flat())}`);
  await emptyCluster();
  return { seconds, cpuSeconds, megabytes };
}

async function race(title, entrants, flags = []) {
  const results = new Map(entrants.map(([name]) => [name, []]));
  for (let round = 0; round < Number(rounds); round++) {
    for (const [name, command] of round % 2 === 0 ? entrants : entrants.toReversed()) {
      const result = await time([...command, ...flags]);
      results.get(name).push(result);
      console.error(`${name}: ${result.seconds.toFixed(2)} s, ${result.megabytes.toFixed(0)} MB, ${load()}`);
    }
  }
  const secondsOf = (runs) => runs.map(({ seconds }) => seconds);
  const floor = results.has("floor") && median(secondsOf(results.get("floor")));
  console.log();
  printTable(
    [...results].map(([name, runs]) => {
      const seconds = secondsOf(runs);
      return {
        [title]: name,
        median: `${median(seconds).toFixed(1)} s`,
        range: `${Math.min(...seconds).toFixed(1)} to ${Math.max(...seconds).toFixed(1)} s`,
        ...(floor && { "times the floor": (median(seconds) / floor).toFixed(2) }),
        "CPU time": `${median(runs.map(({ cpuSeconds }) => cpuSeconds)).toFixed(2)} s`,
        "peak memory": `${Math.max(...runs.map(({ megabytes }) => megabytes)).toFixed(0)} MB`,
      };
    }),
  );
}

const withoutFastDeletion = contestants.filter(([name]) => !name.endsWith("fast-deletion"));
const measurements = {
  teardown: () => race("With teardown", contestants),
  "no-teardown": () => race("With --skip-delete", withoutFastDeletion, ["--skip-delete"]),
  async requests() {
    const rows = [];
    // The floor speaks only HTTP/2, which the counting proxy does not.
    for (const [name, command] of contestants.filter(([name]) => name !== "floor")) {
      rows.push({ "With teardown": name, requests: await cluster.countRequests((path) => time(command, path)) });
    }
    console.log();
    printTable(rows);
  },
};

try {
  for (const format of ["kuttl", "chainsaw"]) makeSuite(format, cases);
  // Not counted: a new API server is slow at first.
  await time([process.execPath, here("floor.mjs"), parallel, parallel]);
  for (const name of measure.split(",")) await measurements[name]();
} finally {
  await cluster.stop();
}
