// The reference workload as a 3-shard Job on the real node, with one pod killed once it has passed a case.
// Usage: node bench/shards-job.js [CASES]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { importSource } from "./source.js";
import { bin, load, makeSuite, scratch } from "./support.js";

const { seatrialArchive } = await importSource("test/support/images.js");
const { cachedBinaries } = await importSource("src/process/binaries/find.ts");
const { kubectl: kubectlProgram } = await cachedBinaries(["kubectl"], {});
const env = { ...process.env };
const output = (program, ...args) => execFileSync(program, args, { env, encoding: "utf8", maxBuffer: 2 ** 28 }).trim();
const cluster = (...args) => output(process.execPath, bin, "cluster", ...args, "--name", "shards-job");
const kubectl = (...args) => output(kubectlProgram, ...args);
const all = (kinds) => JSON.parse(kubectl("get", kinds, "--all-namespaces", "--output=json")).items;

async function killOnePod() {
  for (; ; await sleep(1000)) {
    for (const { data, metadata } of all("configmaps")) {
      const { shard, pod, progress, record } = JSON.parse(data?.attempt ?? "{}");
      if (shard !== 2 || !progress?.passed || record) continue;
      const inPod = (...command) => kubectl("exec", "--namespace", metadata.namespace, pod, "--", ...command);
      inPod("kill", "-KILL", /^ *(\d+) .* in-pod /m.exec(inPod("ps", "-o", "pid,args"))[1]);
      return console.log(`killed ${pod} after ${progress.passed} of its ${progress.total} cases`);
    }
  }
}

makeSuite("kuttl", process.argv[2] ?? 48);
process.on("exit", () => cluster("down"));
env.KUBECONFIG = cluster("up", "--containers", "--load-image", await seatrialArchive(kubectlProgram));

const started = performance.now();
const flags = "--in-cluster --shards 3 --timeout 120 --report xml --report-granularity test".split(" ");
const child = spawn(process.execPath, [bin, "test", "kuttl", ...flags], { cwd: scratch, env, stdio: "inherit" });
void killOnePod();
const [code] = await once(child, "exit");
const seconds = ((performance.now() - started) / 1000).toFixed(1);
const names = readFileSync(join(scratch, "kuttl-report.xml"), "utf8").match(/name="case-\d+"/g);
const left = all("namespaces,clusterrolebindings").filter(
  ({ metadata }) => /^(kuttl|seatrial)-/.test(metadata.name) || metadata.name.startsWith("seatrial:seatrial-"),
);
console.log(`exit ${code} in ${seconds} s; ${names.length} testcases, ${new Set(names).size} distinct`);
console.log(`${left.length} namespaces or bindings left; ${load()}`);
process.exit(code);
