// Commands that need no cluster, each run in turn beside a bare Node. Usage: node bench/start-up.js [RUNS]
import { execFileSync } from "node:child_process";
import { bin, load, makeSuite, median, printTable, scratch } from "./support.js";

const commands = {
  "node -e 0": ["-e", "0"],
  "--version": [bin, "--version"],
  "--help": [bin, "--help"],
  "lint of 1,000 kuttl cases": [bin, "lint", "kuttl"],
  "lint of 1,000 Chainsaw tests": [bin, "lint", "chainsaw"],
};
for (const format of ["kuttl", "chainsaw"]) makeSuite(format, 1000);

const times = new Map(Object.keys(commands).map((name) => [name, []]));
for (let run = 0; run < Number(process.argv[2] ?? 11); run++) {
  for (const [name, args] of Object.entries(commands)) {
    const start = performance.now();
    execFileSync(process.execPath, args, { cwd: scratch });
    times.get(name).push(performance.now() - start);
  }
}
printTable([...times].map(([name, ms]) => ({ Command: name, median: `${median(ms).toFixed(0)} ms` })));
console.log(load());
