// Times an operator's own suite under seatrial and under its own tool, each on a new local cluster, and says whose CPU
// time that was. Operators dial pod addresses, so run it in a network namespace with no route out.
// Usage: node bench/public.js FOLDER --peer "TOOL ARGS" [--operator "COMMAND"] [--set-up "COMMAND"] [--runs 1] [-- ARGS]
//   FOLDER      Where all commands run.
//   --peer      The suite's own tool, such as "kuttl test --config kuttl-test.yaml".
//   --set-up    A script that installs the CRDs and whatever else the operator needs. It is not timed.
//   --operator  A script that runs the operator. Both tools get the same, started --operator-start
//               seconds before (default 5).
//   ARGS        For `seatrial test`.
// Peer and seatrial may fail cases that need a real node, so compare the last column before the times.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename, delimiter, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { startLocalCluster } from "../dist/index.js";
import { followCpu, measure } from "./measure.js";
import { load, median, printTable, seatrial } from "./support.js";

const text = (fallback) => ({ type: "string", default: fallback });
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { peer: text(), operator: text(), "set-up": text(), runs: text("1"), "operator-start": text("5") },
});
const [folder, ...args] = positionals;
if (!folder || !values.peer) throw new Error("give the suite's folder and --peer");
const cwd = resolve(folder);

const tools = {
  seatrial: [...seatrial, "test", "--no-history", ...args],
  [basename(values.peer.split(" ")[0])]: ["sh", "-c", `exec ${values.peer}`],
};

function ownerOf({ pid, ancestors, words }, operator) {
  if (pid === operator?.pid || ancestors.includes(operator?.pid)) return "Operator";
  if (/^(kube-apiserver|etcd)$/.test(basename(words[0]))) return "API server and etcd";
  const isOfCluster = /^kube-(controller|scheduler)/.test(basename(words[0])) || /seatrial-controllers/.test(words[1]);
  return isOfCluster ? "Rest of the cluster" : "Tool";
}

/** Each tool's own count, from the end of what it prints. */
function verdictsIn(output) {
  const ours = /^(\d+) passed, (\d+) failed/m.exec(output);
  const chainsaw = /Passed +tests (\d+)\s+- Failed +tests (\d+)/.exec(output);
  const kuttl = ["PASS", "FAIL"].map((word) => output.split(`--- ${word}: kuttl/harness/`).length - 1);
  const [passed, failed] = (ours ?? chainsaw)?.slice(1) ?? kuttl;
  return `${passed} passed, ${failed} failed`;
}

async function runOnce(command) {
  const cluster = await startLocalCluster();
  const env = { KUBECONFIG: cluster.kubeconfig, PATH: [process.env.PATH, ...cluster.binDirectories].join(delimiter) };
  let operator;
  try {
    if (values["set-up"]) await measure(["sh", "-ec", values["set-up"]], { cwd, env });
    if (values.operator) {
      const options = { cwd, env: { ...process.env, ...env }, stdio: "ignore" };
      operator = spawn("sh", ["-c", `exec env ${values.operator}`], options);
      await sleep(Number(values["operator-start"]) * 1000);
      if (operator.exitCode !== null) throw new Error(`the operator exited with ${operator.exitCode}`);
    }
    const [endFollowing, before] = [followCpu(), process.cpuUsage()];
    const { seconds, output, totalCpuSeconds } = await measure(command, { cwd, env, mayFail: true });
    // The simulated nodes run in this process.
    const { user, system } = process.cpuUsage(before);
    const cpu = { Tool: 0, Operator: 0, "API server and etcd": 0, "Rest of the cluster": (user + system) / 1e6 };
    for (const one of endFollowing()) cpu[ownerOf(one, operator)] += one.seconds;
    // Sampling misses the tool's short commands.
    cpu.Tool = totalCpuSeconds;
    return { seconds, cpu, verdicts: verdictsIn(output) };
  } finally {
    if (operator?.kill("SIGKILL")) await once(operator, "exit");
    await cluster.stop();
  }
}

const results = new Map(Object.keys(tools).map((name) => [name, []]));
for (let run = 0; run < Number(values.runs); run++)
  for (const [name, command] of Object.entries(tools)) results.get(name).push(await runOnce(command));

printTable(
  [...results].map(([name, runs]) => {
    const middle = runs.find(({ seconds }) => seconds === median(runs.map((one) => one.seconds)));
    const total = Object.values(middle.cpu).reduce((sum, seconds) => sum + seconds);
    const shares = Object.entries(middle.cpu).map(([owner, seconds]) => [
      `CPU: ${owner}`,
      `${seconds.toFixed(1)} s (${Math.round((100 * seconds) / total)}%)`,
    ]);
    const Verdicts = [...new Set(runs.map(({ verdicts }) => verdicts))].join("; ");
    return { [basename(cwd)]: name, Median: `${middle.seconds.toFixed(1)} s`, ...Object.fromEntries(shares), Verdicts };
  }),
);
console.log(`\n${load()}`);
