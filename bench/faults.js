// Runs suites under seeded fault schedules, on a control plane of its own, and judges each run against a clean one.
// In the kuttl and Chainsaw suites the run starts the operator, so the faults strike seatrial's own proxy too.
// Usage: node bench/faults.js [--schedules 200] [--first 1] [--at-once 5] [--restart-every 25] [-- SEATRIAL_FLAGS]
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { setStage } from "../test/support/faults/stage.js";
import { suites } from "../test/support/faults/suites.js";
import { judge, runTrial, tlsFrom } from "../test/support/faults/trial.js";
import { startRestartable } from "./faults-cluster.js";
import { importSource } from "./source.js";
import { bin, here, load, printTable } from "./support.js";

const number = (byDefault) => ({ type: "string", default: String(byDefault) });
const { values, positionals: flags } = parseArgs({
  allowPositionals: true,
  options: { schedules: number(200), first: number(1), "at-once": number(5), "restart-every": number(25) },
});
const [count, first, atOnce, restartEvery] = ["schedules", "first", "at-once", "restart-every"].map((name) =>
  Number(values[name]),
);

const cluster = await startRestartable();
const stage = await setStage(cluster.admin);
const setting = {
  bin,
  flags,
  stage,
  runsOperator: true,
  tls: await tlsFrom((await importSource(here("../src/local/pki.ts"))).createAuthority),
};
const names = Object.keys(suites);
const clean = {};
for (const [i, run] of (await Promise.all(names.map((suite) => runTrial(setting, { suite })))).entries()) {
  const flaws = Object.values(judge(run)).flat();
  if (flaws.length > 0) throw new Error(`the clean run of ${names[i]} is wrong: ${flaws.join("; ")}\n${run.output}`);
  clean[names[i]] = run;
}

const running = new Set();
const flaws = {};
const injected = {};
let proxied = 0;
const note = (name, times, schedules) => {
  injected[name] ??= { fault: name, injected: 0, "in schedules": 0 };
  injected[name].injected += times;
  injected[name]["in schedules"] += schedules;
};

// These befall the whole cluster, and so every schedule that is running. They begin when one has sent so many writes.
const upheavals = {
  "API server restart": {
    comesWith: (seed) => seed % restartEvery === 0,
    strike: () => cluster.restart(() => [...running].map(({ proxy }) => proxy.cutConnections())),
  },
  "broken aggregated API (real)": { comesWith: (seed) => seed % 50 === 11, strike: () => breakAggregatedApi(8000) },
};

/** While it lasts, Kubernetes finishes deleting no namespace. */
async function breakAggregatedApi(ms) {
  const path = "/apis/apiregistration.k8s.io/v1/apiservices";
  const [group, version] = ["absent.example.com", "v1"];
  const spec = { group, version, groupPriorityMinimum: 100, versionPriority: 100, insecureSkipTLSVerify: true };
  const service = { namespace: stage.home, name: "absent" };
  await stage.insist("POST", path, { metadata: { name: `${version}.${group}` }, spec: { ...spec, service } });
  await sleep(ms);
  await stage.insist("DELETE", `${path}/${version}.${group}`);
}

let upheaval = Promise.resolve();

function unleash(name, seed) {
  let writesLeft = 3 + (seed % 7);
  return ({ method }) => {
    if (method === "GET" || writesLeft-- !== 0) return;
    upheaval = upheaval.then(async () => {
      // A run that finds no server at its start is right to give up.
      while ([...running].some(({ proxy }) => !(proxy?.requests.length > 10))) await sleep(50);
      note(name, 1, running.size);
      const struckAt = performance.now();
      await upheavals[name].strike();
      console.error(`${name}: ${Math.round((performance.now() - struckAt) / 1000)} s`);
    });
  };
}

async function runSchedule(seed) {
  for (let awaited; awaited !== upheaval; await awaited) awaited = upheaval;
  const suite = names[seed % names.length];
  const entry = {};
  const onProxy = (proxy) => Object.assign(entry, { proxy });
  const rules = Object.keys(upheavals).flatMap((name) => (upheavals[name].comesWith(seed) ? unleash(name, seed) : []));
  running.add(entry);
  const run = await runTrial(setting, { suite, seed, rules, onProxy }).finally(() => running.delete(entry));
  for (const [name, times] of Object.entries(run.injected)) note(name, times, 1);
  proxied += run.proxied;
  const judgement = Object.entries(judge(run, clean[suite]));
  for (const [name, found] of judgement) flaws[name] = (flaws[name] ?? 0) + found.length;
  const lines = judgement.flatMap(([name, found]) => found.map((text) => `\n  ${name}: ${text}`));
  console.error(`seed ${seed}, ${suite}, ${run.kinds.join(", ")}: ${lines.join("") || "ok"}`);
  if (lines.length > 0) console.error(run.output.replace(/^/gm, "    | "));
}

const startedAt = performance.now();
const seeds = Array.from({ length: count }, (_, i) => first + i).values();
await Promise.all(
  Array.from({ length: atOnce }, async () => {
    for (const seed of seeds) await runSchedule(seed);
  }),
);
await upheaval;
await stage.strike();
await cluster.stop();

printTable(Object.values(injected).sort((a, b) => a.fault.localeCompare(b.fault)));
console.log();
printTable([{ schedules: count, "requests through seatrial's proxy": proxied, ...flaws }]);
console.log(`\n${Math.round((performance.now() - startedAt) / 1000)} s, ${load()}`);
process.exit(Object.values(flaws).some(Boolean) ? 1 : 0);
