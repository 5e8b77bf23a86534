// How long each kind of cluster takes to start and to stop, with its programs installed.
// Usage: node bench/cluster-start.js [RUNS]
import { execFileSync } from "node:child_process";
import { startControlPlane } from "../dist/index.js";
import { bin, load, median, printTable, scratch } from "./support.js";

// A state folder of its own spares the clusters that the user keeps.
const env = { ...process.env, XDG_STATE_HOME: scratch };
const cluster = (command) => execFileSync(process.execPath, [bin, "cluster", command], { env, stdio: "pipe" });
const starters = {
  "etcd and the API server": () => startControlPlane({}),
  "With the controller manager": () => startControlPlane({ controllerManager: true }),
  "`seatrial cluster up`, until a trial pod is ready": () => {
    cluster("up");
    return { stop: () => cluster("down") };
  },
};

const rows = [];
for (const [name, start] of Object.entries(starters)) {
  const [starts, stops] = [[], []];
  for (let run = 0; run < Number(process.argv[2] ?? 5); run++) {
    const began = performance.now();
    const { stop } = await start();
    const ready = performance.now();
    await stop();
    starts.push(ready - began);
    stops.push(performance.now() - ready);
  }
  const seconds = (times) => `${(median(times) / 1000).toFixed(2)} s`;
  rows.push({ Cluster: name, "Ready in": seconds(starts), "Stopped in": seconds(stops) });
}
printTable(rows);
console.log(`\n${load()}`);
