// Loaded before the program, to note what it used, without its children.
import { readFileSync, writeFileSync } from "node:fs";
import { isMainThread } from "node:worker_threads";

if (isMainThread) {
  process.on("exit", () => {
    const { user, system } = process.cpuUsage();
    // Linux's maxRSS would count the benchmark's own memory, from before the exec.
    const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync("/proc/self/status", "utf8"));
    writeFileSync("usage.json", JSON.stringify({ seconds: (user + system) / 1e6, mebibytes: peak / 1024 }));
  });
}
