// How long after an object changes does the Rego check that waits for it pass?
// Usage: KUBECONFIG=… node bench/rego-latency.js [ROUNDS]     (after npm run build)
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { KubeConfig } from "@kubernetes/client-node";

const bin = process.env.SEATRIAL_TEST_BIN ?? fileURLToPath(new URL("../dist/seatrial.js", import.meta.url));
const rounds = Number(process.argv[2] ?? 60);
if (!process.env.KUBECONFIG) throw new Error("name the cluster in KUBECONFIG");
const config = new KubeConfig();
config.loadFromDefault();
const access = {};
await config.applyToHTTPSOptions(access);
access.agent = new Agent({ keepAlive: true });

async function setRound(name, round) {
  const url = `${config.getCurrentCluster().server}/api/v1/namespaces/default/configmaps/${name}`;
  const headers = { ...access.headers, "content-type": "application/merge-patch+json" };
  const sent = request(url, { ...access, method: "PATCH", headers });
  const [reply] = await once(sent.end(JSON.stringify({ data: { round: String(round) } })), "response");
  const body = await text(reply);
  if (reply.statusCode !== 200) throw new Error(body);
}

/** From just before the write is sent until the step's verdict is read from the program's output. */
async function measure(title, objectOf, flags) {
  const directory = mkdtempSync(join(tmpdir(), "rego-latency-"));
  const name = `latency-${process.pid}`;
  const checks = Array.from({ length: rounds }, (_, i) => `error { not ${objectOf(name)}.data.round == "${i}" }\n`);
  const document = [`apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n`, ...checks].join("---\n");
  writeFileSync(join(directory, "test.yaml"), document);
  const child = spawn(process.execPath, [bin, "run", "test.yaml", ...flags], {
    cwd: directory,
    env: { ...process.env, NO_COLOR: "1" },
    stdio: ["ignore", "pipe", "ignore"],
  });
  const closed = once(child, "close");
  const delays = [];
  const writes = [];
  let sentAt;
  for await (const line of createInterface({ input: child.stdout })) {
    if (sentAt !== undefined && line.endsWith("Pass")) {
      delays.push(performance.now() - sentAt);
      sentAt = undefined;
    }
    if (!line.includes("running Rego check")) continue;
    // The check has failed once by then, and is waiting.
    await sleep(200 + Math.random() * 100);
    sentAt = performance.now();
    const from = sentAt;
    writes.push(setRound(name, delays.length).then(() => performance.now() - from));
  }
  const [code] = await closed;
  rmSync(directory, { recursive: true });
  if (code !== 0 || delays.length !== rounds) throw new Error(`${title}: the document did not pass`);
  const at = (share, times) => times.toSorted((a, b) => a - b)[Math.floor((rounds - 1) * share)].toFixed(1);
  const write = `the write alone ${at(0.5, await Promise.all(writes))} ms`;
  const load = `load ${loadavg()[0].toFixed(1)}`;
  console.log(`${title}: median ${at(0.5, delays)} ms, 90% ${at(0.9, delays)} ms (${write}; ${load})`);
}

await measure("one kind", (name) => `data.resources.configmaps["${name}"]`, []);
// A key that only evaluation knows, as in Contour's policies, makes the check depend on every watched kind.
await measure("five kinds", (name) => `data.resources[lower("CONFIGMAPS")]["${name}"]`, [
  "--watch=pods,secrets,endpoints,services",
]);
access.agent.destroy();
