// How long each kind of cluster takes to start, with its programs installed, and when a run's first case starts.
// Usage: node bench/cluster-start.js [RUNS]
import { join } from "node:path";
import { startControlPlane } from "../dist/index.js";
import { measure } from "./measure.js";
import * as support from "./support.js";

const { eventsOf, here, inSeconds, load, median, noKeptCluster, printTable, scratch, seatrial } = support;
support.writeFiles({ "t/one/0-create.yaml": { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } } });

async function controlPlane(options) {
  const began = performance.now();
  const { stop } = await startControlPlane(options);
  const seconds = (performance.now() - began) / 1000;
  await stop();
  return seconds;
}

let records = 0;
async function firstCase(...flags) {
  const record = join(scratch, `record-${records++}`);
  const { startedAt } = await measure([...seatrial, "test", "t", "--record", record, ...flags], { env: noKeptCluster });
  return (eventsOf(record).find(({ type }) => type === "case-started").at - startedAt) / 1000;
}

const starters = {
  // With flags of the user's, the cached roles are not used.
  "etcd and the API server alone": () => controlPlane({ apiServerFlags: ["--v=0"] }),
  "The same with cached roles": () => controlPlane({}),
  "`seatrial cluster up`, until a trial pod is ready": async () => {
    const cluster = (command) => measure([...seatrial, "cluster", command], { env: noKeptCluster });
    return (await cluster("up").finally(() => cluster("down"))).seconds;
  },
  "`test --start-control-plane`, until the first case": () => firstCase("--start-control-plane"),
  "`test --local`, until the first case": () => firstCase("--local"),
  "The same with a CRD": () => firstCase("--local", "--crd-dir", here("../examples/operator/crds")),
};

// Not counted: it caches the roles.
await controlPlane({});
const times = new Map(Object.keys(starters).map((name) => [name, []]));
for (let run = 0; run < Number(process.argv[2] ?? 5); run++)
  for (const [name, start] of Object.entries(starters)) times.get(name).push(await start());

const [alone] = [...times.values()].map(median);
printTable(
  [...times].map(([name, all]) => ({
    "": name,
    Median: inSeconds(median(all)),
    Ratio: (median(all) / alone).toFixed(2),
  })),
);
console.log(`\nThe target for the first case is 1.3. ${load()}`);
