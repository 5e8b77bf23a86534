// The reference workload as a 3-shard Job on the test-only node, with one pod killed once it has passed a case.
// Usage: node bench/shards-job.js [CASES]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { importSource } from "./source.js";
import { bin, scratch } from "./support.js";

const { startProcessNode } = await importSource("test/support/process-node.js");
execFileSync(process.execPath, ["bench/make-suite.mjs", join(scratch, "t"), process.argv[2] ?? "48"]);
const node = await startProcessNode({ bin });
const all = async (apiVersion, kind) => (await node.client.list({ apiVersion, kind })).objects;

async function killOnePod() {
  for (;;) {
    const attempts = (await all("v1", "ConfigMap")).flatMap(({ data }) =>
      data?.attempt ? JSON.parse(data.attempt) : [],
    );
    const victim = attempts.find(({ shard, progress, record }) => shard === 2 && progress?.passed > 0 && !record);
    if (victim) {
      node.killPod(victim.pod);
      return console.log(`killed ${victim.pod} after ${victim.progress.passed} of its ${victim.progress.total} cases`);
    }
    await sleep(250);
  }
}

const started = performance.now();
const flags = "--in-cluster --shards 3 --timeout 120 --report xml --report-granularity test".split(" ");
const env = { ...process.env, KUBECONFIG: node.kubeconfig };
const child = spawn(process.execPath, [bin, "test", "t", ...flags], { cwd: scratch, env, stdio: "inherit" });
void killOnePod();
const [code] = await once(child, "exit");
const seconds = ((performance.now() - started) / 1000).toFixed(1);
const names = readFileSync(join(scratch, "kuttl-report.xml"), "utf8").match(/name="case-\d+"/g);
const left = [...(await all("v1", "Namespace")), ...(await all("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"))];
const ours = left.filter(({ metadata }) => /^(kuttl|seatrial)/.test(metadata.name));
console.log(`exit ${code} in ${seconds} s; ${names.length} testcases, ${new Set(names).size} distinct`);
console.log(`${ours.length} namespaces or bindings left; load average ${loadavg()[0].toFixed(1)}`);
await node.stop();
process.exit(code);
