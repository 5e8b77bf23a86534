#!/usr/bin/env node
// Times the reference workload on one cluster: seatrial, the floor, and any peer whose binary is given.
// Usage: workload.mjs [--kuttl PATH] [--chainsaw PATH] [--cases 48] [--parallel 8] [--rounds 3] [--only NAME,…]
//                     [--measure teardown,no-teardown,requests] [--baseline OTHER/dist/seatrial.js]
// All run on a stock control plane, except seatrial-local, which has a kept local cluster and so runs pods too.
// CPU time and peak memory are read from /proc, so it needs Linux.
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startCluster } from "./cluster.js";
import { measure } from "./measure.js";
import { here, load, makeSuite, median, printTable, seatrial, withKeptCluster } from "./support.js";

const text = (fallback) => ({ type: "string", default: fallback });
const {
  cases,
  parallel,
  rounds,
  kuttl,
  chainsaw,
  only,
  measure: wanted,
  baseline,
} = parseArgs({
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
const contestants = Object.entries({
  floor: [process.execPath, here("floor.mjs"), cases, parallel],
  seatrial: harness(seatrial, "kuttl"),
  "seatrial-no-monitors": harness(seatrial, "kuttl", "--monitors", "off"),
  "seatrial-chainsaw-format": harness(seatrial, "chainsaw"),
  "seatrial-fast-deletion": harness(seatrial, "chainsaw", "--fast-namespace-deletion"),
  "seatrial-local": harness(seatrial, "kuttl", "--local"),
  baseline: baseline && harness([process.execPath, resolve(baseline)], "kuttl"),
  "baseline-chainsaw-format": baseline && harness([process.execPath, resolve(baseline)], "chainsaw"),
  kuttl: kuttl && harness([resolve(kuttl)], "kuttl", "--suppress-log", "events"),
  chainsaw: chainsaw && harness([resolve(chainsaw)], "chainsaw", "--quiet"),
  "chainsaw-fast-deletion":
    chainsaw && harness([resolve(chainsaw)], "chainsaw", "--quiet", "--fast-namespace-deletion"),
}).filter(([name, command]) => command && (!only || only.split(",").includes(name)));

const cluster = await startCluster({ controllerManager: true });
let keptCluster;
const namespaces = async () => (await cluster.send("GET", "/api/v1/namespaces")).items.map(({ metadata }) => metadata);
const isOfACase = ({ name }) => name !== "default" && !name.startsWith("kube-");

/** So that no run pays for what the one before it left. */
async function emptyCluster() {
  for (const { name, deletionTimestamp } of (await namespaces()).filter(isOfACase)) {
    if (!deletionTimestamp) await cluster.send("DELETE", `/api/v1/namespaces/${name}`);
  }
  while ((await namespaces()).some(isOfACase)) await sleep(250);
}

async function time(command, KUBECONFIG = process.env.KUBECONFIG) {
  const result = await measure(command, { env: { ...keptCluster, KUBECONFIG } });
  await emptyCluster();
  return result;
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

const onStock = contestants.filter(([name]) => name !== "seatrial-local");
const withoutFastDeletion = onStock.filter(([name]) => !name.endsWith("fast-deletion"));
const measurements = {
  teardown: () => race("With teardown", contestants),
  "no-teardown": () => race("With --skip-delete", withoutFastDeletion, ["--skip-delete"]),
  async requests() {
    const rows = [];
    // The floor speaks only HTTP/2, which the counting proxy does not.
    for (const [name, command] of onStock.filter(([name]) => name !== "floor")) {
      rows.push({ "With teardown": name, requests: await cluster.countRequests((path) => time(command, path)) });
    }
    console.log();
    printTable(rows);
  },
};

async function measureAll(kept) {
  keptCluster = kept;
  for (const format of ["kuttl", "chainsaw"]) makeSuite(format, cases);
  // Not counted: a new API server is slow at first.
  await time([process.execPath, here("floor.mjs"), parallel, parallel]);
  for (const name of wanted.split(",")) await measurements[name]();
}

await (onStock.length < contestants.length ? withKeptCluster(measureAll) : measureAll()).finally(cluster.stop);
