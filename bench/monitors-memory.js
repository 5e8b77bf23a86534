// Churns objects, pods and Events under `seatrial monitor`, and samples its heap after a collection.
// Usage: KUBECONFIG=$(seatrial cluster up) node bench/monitors-memory.js [ROUNDS]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Agent, request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { bin, currentKubeconfig, eventsOf, load, scratch } from "./support.js";

const rounds = Number(process.argv[2] ?? 10_000);
const samples = 10;
const namespace = `monitors-memory-${process.pid}`;
const { clusters, users } = currentKubeconfig();
const pem = (base64) => Buffer.from(base64, "base64");
const agent = new Agent({
  keepAlive: true,
  ca: pem(clusters[0].cluster["certificate-authority-data"]),
  cert: pem(users[0].user["client-certificate-data"]),
  key: pem(users[0].user["client-key-data"]),
});

async function send(method, path, body) {
  const headers = { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" };
  const sent = request(`${clusters[0].cluster.server}/api/v1/namespaces/${path}`, { method, agent, headers });
  const [reply] = await once(sent.end(body && JSON.stringify(body)), "response");
  const answer = await text(reply);
  if (reply.statusCode >= 300 && reply.statusCode !== 409) throw new Error(`${method} ${path}: ${answer}`);
}

async function churn(n) {
  const metadata = { name: `o-${n}` };
  const objects = {
    configmaps: { data: { n: "0" } },
    events: { involvedObject: { kind: "Pod", namespace, ...metadata }, reason: "Churn", message: `round ${n}` },
    pods: { spec: { schedulerName: "none", containers: [{ name: "app", image: "app:1" }] } },
  };
  for (const [plural, body] of Object.entries(objects)) {
    await send("POST", `${namespace}/${plural}`, { metadata, ...body });
    if (plural === "configmaps") await send("PATCH", `${namespace}/${plural}/${metadata.name}`, { data: { n: "1" } });
    await send("DELETE", `${namespace}/${plural}/${metadata.name}`);
  }
  await send("PATCH", `${namespace}/configmaps/hot`, { data: { n: String(n) } });
}

await send("POST", "", { metadata: { name: namespace } });
await send("POST", `${namespace}/serviceaccounts`, { metadata: { name: "default" } });
await send("POST", `${namespace}/configmaps`, { metadata: { name: "hot" } });
const onRequest =
  "data:text/javascript,process.on('SIGUSR2',()=>{gc();console.log(JSON.stringify(process.memoryUsage()))})";
const flags = ["--record", "record", "--monitor-namespaces", namespace];
const args = ["--expose-gc", "--import", onRequest, bin, "monitor", ...flags, "--", "sh", "-c", "echo; cat"];
const child = spawn(process.execPath, args, { cwd: scratch, stdio: ["pipe", "pipe", "ignore"] });
await once(child.stdout, "data");

const heaps = [];
let done = 0;
try {
  for (let sample = 1; sample <= samples; sample++) {
    const work = async () => {
      while (done < (rounds * sample) / samples) await churn(done++);
    };
    await Promise.all(Array.from({ length: 8 }, work));
    child.kill("SIGUSR2");
    const { heapUsed, rss } = JSON.parse(await once(child.stdout, "data"));
    heaps.push(heapUsed / 2 ** 20);
    console.log(`${done * 8} writes: heap ${heaps.at(-1).toFixed(1)} MiB, resident ${(rss / 2 ** 20).toFixed(0)} MiB`);
  }
} finally {
  child.stdin.end();
  await Promise.all([once(child, "close"), send("DELETE", namespace)]);
  agent.destroy();
}
const growth = heaps.at(-1) - heaps[samples / 2 - 1];
const intervals = eventsOf(join(scratch, "record")).filter(({ type }) => type === "interval").length;
console.log(`${intervals} intervals; the heap grew by ${growth.toFixed(1)} MiB in the second half (${load()})`);
process.exitCode = growth < 1 ? 0 : 1;
