// How long after an object changes does the step that waits for it pass? Timed from just before the write is sent
// to the step's end in the run's record, so the API server's own time is included.
// Usage: node bench/latency.js [CHANGES]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { startCluster } from "./cluster.js";
import { bin, eventsOf, load, median, printTable, quantile, scratch } from "./support.js";

const rounds = Array.from({ length: Number(process.argv[2] ?? 100) }, (_, i) => String(i));
const now = () => performance.timeOrigin + performance.now();
const counter = (round) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "counter" }, data: { round } });
const regoDocument = (object) => ({
  "test.yaml": rounds
    .map((round) => `seen { ${object}.counter.data.round == "${round}" }\nerror { not seen }\n`)
    .join("---\n"),
});

const formats = {
  kuttl: {
    args: ["test", ".", "--namespace", "default"],
    files: Object.fromEntries(rounds.map((round) => [`case/${round}-assert.yaml`, JSON.stringify(counter(round))])),
  },
  Chainsaw: {
    args: ["test", ".", "--namespace", "default"],
    files: {
      "case/chainsaw-test.yaml": JSON.stringify({
        apiVersion: "chainsaw.kyverno.io/v1alpha1",
        kind: "Test",
        metadata: { name: "case" },
        spec: { steps: rounds.map((round) => ({ try: [{ assert: { resource: counter(round) } }] })) },
      }),
    },
  },
  Rego: { args: ["run", "test.yaml", "--watch=configmaps"], files: regoDocument("data.resources.configmaps") },
  // A loop over resources makes the check depend on every watched kind.
  "Rego, five kinds": {
    args: ["run", "test.yaml", "--watch=configmaps,pods,secrets,endpoints,services"],
    files: regoDocument("data.resources[_]"),
  },
};

const cluster = await startCluster();
const configMaps = "/api/v1/namespaces/default/configmaps";

async function measure(name, { args, files }) {
  const cwd = join(scratch, name);
  for (const [file, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), content);
  }
  const record = join(scratch, `${name} record`);
  await cluster.send("POST", configMaps, counter("none"));
  const child = spawn(process.execPath, [bin, ...args, "--record", record], { cwd, stdio: "ignore" });
  const exited = once(child, "exit");
  // Time to start. If it was not enough, the run fails.
  await sleep(4000);
  const writes = [];
  for (const round of rounds) {
    await sleep(100 + Math.random() * 50);
    const sentAt = now();
    await cluster.send("PATCH", `${configMaps}/counter`, counter(round));
    writes.push({ sentAt, ms: now() - sentAt });
  }
  if ((await exited)[0] !== 0) throw new Error(`${name}: the run did not pass`);
  await cluster.send("DELETE", `${configMaps}/counter`);
  const ends = eventsOf(record).filter(({ type, at }) => type === "step-finished" && at > writes[0].sentAt);
  const delays = writes.map(({ sentAt }, i) => ends[i].at - sentAt);
  if (delays.some((ms) => ms < 0)) throw new Error(`${name}: a step passed before its change`);
  return {
    Format: name,
    median: `${median(delays).toFixed(1)} ms`,
    "90%": `${quantile(delays, 0.9).toFixed(1)} ms`,
    "the write alone": `${median(writes.map(({ ms }) => ms)).toFixed(1)} ms`,
  };
}

try {
  const rows = [];
  for (const [name, format] of Object.entries(formats)) rows.push(await measure(name, format));
  printTable(rows);
  console.log(load());
} finally {
  await cluster.stop();
}
