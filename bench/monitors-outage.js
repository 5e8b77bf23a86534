// Plants outages of 2 s between seatrial and a local cluster, and compares each with what the monitor measured.
// Usage: KUBECONFIG=$(seatrial cluster up) node bench/monitors-outage.js [TIMES]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startTcpProxy } from "../test/cluster/monitors/tcp-proxy.js";
import { bin, currentKubeconfig, eventsOf, load, scratch } from "./support.js";

const times = Number(process.argv[2] ?? 5);
const config = currentKubeconfig();
const { cluster } = config.clusters[0];
const proxy = await startTcpProxy(cluster.server);
cluster.server = proxy.url;
writeFileSync(join(scratch, "kubeconfig"), JSON.stringify(config));

const args = [bin, "monitor", "--kubeconfig", "kubeconfig", "--record", "record", "--", "sh", "-c", "echo; cat"];
const child = spawn(process.execPath, args, { cwd: scratch, stdio: ["pipe", "pipe", "ignore"] });
await once(child.stdout, "data");
const faults = {
  "connections cut and refused": () => [proxy.refuse(), proxy.cut()],
  "server frozen": proxy.freeze,
};
const injected = [];
for (const [name, inject] of Object.entries(faults)) {
  for (let i = 0; i < times; i++) {
    // So that outages begin at different moments of the sampler's beat.
    await sleep(2000 + (300 * i) / times);
    const from = Date.now();
    inject();
    await sleep(2000);
    proxy.restore();
    injected.push({ name, from, to: Date.now() });
  }
}
await sleep(1000);
child.stdin.end();
await once(child, "close");
proxy.close();

const outages = eventsOf(join(scratch, "record")).filter(({ lane }) => lane === "disruption");
let worst = 0;
for (const name of Object.keys(faults)) {
  for (const connection of ["new", "reused"]) {
    const errors = injected
      .filter((one) => one.name === name)
      .map(({ from, to }) => {
        const seen = outages.filter((one) => one.locator.connection === connection && one.from < to && from < one.to);
        return Math.round(seen.reduce((sum, one) => sum + one.to - one.from, 0) - (to - from));
      });
    worst = Math.max(worst, ...errors.map(Math.abs));
    console.log(`${name}, ${connection} connections: off by ${errors.join(", ")} ms`);
  }
}
console.log(`worst error ${worst} ms (${load()})`);
process.exitCode = worst <= 300 ? 0 : 1;
