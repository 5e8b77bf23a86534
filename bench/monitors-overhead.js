// What the default monitors add to a suite's wall time, in alternating runs on the current cluster.
// Usage: node bench/monitors-overhead.js SUITE [PAIRS] [FLAG…]
import { spawnSync } from "node:child_process";
import { resolve } from "node:path";
import { load, median, scratch, seatrial } from "./monitors-support.js";

const [suite, pairs = "5", ...flags] = process.argv.slice(2);
if (!suite) throw new Error("give a folder of cases");
const printCpu =
  "data:text/javascript,process.on('exit',()=>{const u=process.cpuUsage();console.error(u.user+u.system)})";

function time(mode) {
  const args = ["--import", printCpu, seatrial, "test", resolve(suite), "--quiet", "--monitors", mode, ...flags];
  const started = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd: scratch, encoding: "utf8" });
  if (status !== 0) throw new Error(`the suite failed:\n${stdout}${stderr}`);
  return { wall: (performance.now() - started) / 1000, cpu: Number(stderr.trim().split("\n").at(-1)) / 1e6 };
}

const runs = { off: [], report: [] };
for (let pair = 0; pair < Number(pairs); pair++) {
  for (const mode of pair % 2 ? ["report", "off"] : ["off", "report"]) runs[mode].push(time(mode));
}
for (const [mode, times] of Object.entries(runs)) {
  const list = (what) => times.map((one) => one[what].toFixed(2)).join(" ");
  console.log(`--monitors ${mode}: wall ${list("wall")} s; seatrial's CPU ${list("cpu")} s`);
}
const added = median(runs.report.map(({ wall }, i) => wall / runs.off[i].wall - 1));
console.log(`monitors add ${(added * 100).toFixed(1)}% (median of ${pairs} pairs; ${load()})`);
process.exitCode = added <= 0.05 ? 0 : 1;
