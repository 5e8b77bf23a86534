#!/usr/bin/env node
// Times the reference workload on one cluster: seatrial, the floor, and any peer whose binary is given.
// Usage: workload.mjs [--cases 48] [--parallel 8] [--rounds 3] [--kuttl PATH] [--chainsaw PATH] [--only NAME,…]
// It starts a control plane with the controller manager. Peak memory is read from /proc, so it needs Linux.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { startControlPlane } from "../dist/index.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const text = (fallback) => ({ type: "string", default: fallback });
const { cases, parallel, rounds, kuttl, chainsaw, only } = parseArgs({
  options: { cases: text("48"), parallel: text("8"), rounds: text("3"), kuttl: text(), chainsaw: text(), only: text() },
}).values;

const seatrial = (...args) => [process.execPath, here("../dist/seatrial.js"), "test", ...args, "--parallel", parallel];
const contestants = Object.entries({
  floor: [process.execPath, here("floor.mjs"), cases, parallel],
  seatrial: seatrial("kuttl"),
  "seatrial-no-monitors": seatrial("kuttl", "--monitors", "off"),
  "seatrial-chainsaw": seatrial("chainsaw"),
  kuttl: kuttl && [resolve(kuttl), "test", "kuttl", "--parallel", parallel, "--suppress-log", "events"],
  chainsaw: chainsaw && [resolve(chainsaw), "test", "chainsaw", "--parallel", parallel, "--quiet"],
}).filter(([name, command]) => command && (!only || only.split(",").includes(name)));

async function measure([program, ...args], options) {
  const start = performance.now();
  const child = spawn(program, args, { ...options, stdio: ["ignore", "pipe", "inherit"] });
  const output = child.stdout.toArray();
  let megabytes = 0;
  const sampler = setInterval(() => {
    const peak = /VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"));
    megabytes = Math.max(megabytes, (peak?.[1] ?? 0) / 1024);
  }, 50);
  const [code] = await once(child, "exit");
  clearInterval(sampler);
  if (code !== 0) throw new Error(`${args.join(" ")} failed:\n${Buffer.concat(await output)}`);
  return { seconds: (performance.now() - start) / 1000, megabytes };
}

const median = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

const cwd = mkdtempSync(join(tmpdir(), "workload-"));
const cluster = await startControlPlane({ controllerManager: true, onProgress: console.error });
try {
  for (const format of ["kuttl", "chainsaw"]) {
    execFileSync(process.execPath, [here("make-suite.mjs"), join(cwd, format), cases, format]);
  }
  const env = {
    ...process.env,
    KUBECONFIG: cluster.kubeconfig,
    PATH: [...cluster.binDirectories, process.env.PATH].join(delimiter),
  };
  // Not counted: a new API server is slow at first.
  await measure([process.execPath, here("floor.mjs"), parallel, parallel], { cwd, env });
  const results = new Map(contestants.map(([name]) => [name, []]));
  for (let round = 0; round < Number(rounds); round++) {
    for (const [name, command] of round % 2 === 0 ? contestants : contestants.toReversed()) {
      const result = await measure(command, { cwd, env });
      results.get(name).push(result);
      console.error(
        `${name}: ${result.seconds.toFixed(2)} s, ${result.megabytes.toFixed(0)} MB, load ${loadavg()[0].toFixed(1)}`,
      );
    }
  }
  const secondsOf = (runs) => median(runs.map(({ seconds }) => seconds));
  const rows = [...results].map(([name, runs]) => [
    name,
    {
      seconds: Number(secondsOf(runs).toFixed(1)),
      "times the floor": Number((secondsOf(runs) / secondsOf(results.get("floor") ?? runs)).toFixed(2)),
      "peak MB": Math.round(Math.max(...runs.map(({ megabytes }) => megabytes))),
    },
  ]);
  console.table(Object.fromEntries(rows));
} finally {
  await cluster.stop();
  rmSync(cwd, { recursive: true, force: true });
}
