// Runs one case on an empty control plane and on one with 50,000 unrelated objects, by turns.
// Usage: node bench/large-cluster.js [--rounds N] [--empty KUBECONFIG --full KUBECONFIG]
// Without kubeconfigs it starts both. The full one is filled only once, and keeps its objects.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs, promisify } from "node:util";
import { importSource } from "./source.js";
import { bin, here, load, median, printTable, scratch } from "./support.js";

const { Client } = await importSource(here("../src/kube/client.ts"));
const { Connection } = await importSource(here("../src/kube/connection/connection.ts"));
const { loadAccess } = await importSource(here("../src/kube/connection/kubeconfig.ts"));
const { startControlPlane } = await importSource(here("../src/local/control-plane.ts"));

const text = { type: "string" };
const { values: flags } = parseArgs({ options: { rounds: { ...text, default: "9" }, empty: text, full: text } });
const maxRatio = 1.5;
const customKinds = 20;
const filler = (n) => Buffer.from(String(n).repeat(1000).slice(0, 750)).toString("base64");

const planes = flags.full ? [] : await Promise.all([1, 2].map(() => startControlPlane({ onDeath: console.error })));
const [empty, full] = flags.full ? [flags.empty, flags.full] : planes.map(({ kubeconfig }) => kubeconfig);
const client = new Client(new Connection(loadAccess({ kubeconfig: full }), { onWarning() {} }));

/** A new CRD is served a moment after it is created. */
const create = (path, body) =>
  client.send("POST", path, { body }).catch((error) => {
    if (error.status === 404) return sleep(100).then(() => create(path, body));
    if (error.status !== 409) throw error;
  });

async function times(total, work) {
  let next = 0;
  const worker = async () => {
    while (next < total) await work(next++);
  };
  await Promise.all(Array.from({ length: 16 }, worker));
}

const addNamespaces = (total) => times(total, (n) => create("/api/v1/namespaces", { metadata: { name: `team-${n}` } }));

/** A quarter is in `default`, which the kubeconfig names, and a quarter in one more. The rest is spread over 100. */
async function fill() {
  const mark = { apiVersion: "v1", kind: "ConfigMap", namespace: "default", name: "filled" };
  if (await client.get(mark)) return;
  await addNamespaces(100);
  await times(customKinds, (n) => {
    const properties = Object.fromEntries(
      Array.from({ length: 100 }, (_, i) => [`field${i}`, { type: "string", description: filler(i).slice(0, 400) }]),
    );
    const schema = { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } };
    return create("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
      metadata: { name: `things.g${n}.example.com` },
      spec: {
        ...{ group: `g${n}.example.com`, scope: "Namespaced", names: { plural: "things", kind: "Thing" } },
        versions: [{ name: "v1", served: true, storage: true, schema }],
      },
    });
  });
  const kinds = [
    (n) => ["/api/v1", "configmaps", { data: { value: filler(n) } }],
    (n) => ["/api/v1", "secrets", { data: { value: filler(n) } }],
    (n, namespace) => [
      ...["/api/v1", "events"],
      {
        involvedObject: { kind: "Pod", namespace, name: `p-${n}` },
        reason: "Pulled",
        message: filler(n).slice(0, 200),
      },
    ],
    (n) => {
      const apiVersion = `g${Math.floor(n / 16) % customKinds}.example.com/v1`;
      return [`/apis/${apiVersion}`, "things", { apiVersion, kind: "Thing", spec: { field0: filler(n) } }];
    },
  ];
  await times(50_000, (n) => {
    const namespace = ["default", "team-0"][Math.floor(n / 4) % 4] ?? `team-${Math.floor(n / 16) % 100}`;
    const [api, plural, body] = kinds[n % 4](n, namespace);
    return create(`${api}/namespaces/${namespace}/${plural}`, { metadata: { name: `o-${n}` }, ...body });
  });
  await client.create(mark, { metadata: { name: mark.name } });
}

/** A way to the cluster that counts the bytes that come back. */
async function metered(kubeconfig, name) {
  const given = readFileSync(kubeconfig, "utf8");
  const [address, port] = /127\.0\.0\.1:(\d+)/.exec(given);
  const meter = { bytes: 0, kubeconfig: join(scratch, name) };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port, noDelay: true }).on("data", ({ length }) => (meter.bytes += length));
    near.on("error", () => far.destroy()).pipe(far);
    far.on("error", () => near.destroy()).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  writeFileSync(meter.kubeconfig, given.replace(address, `127.0.0.1:${server.address().port}`));
  return meter;
}

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata: {a: b}\n";
// The longer case lasts until every watch has begun, and the metrics are worth reading.
const cases = {
  "one write": "",
  "one write and 3 s": "apiVersion: kuttl.dev/v1beta1\nkind: TestStep\ncommands: [{command: sleep 3}]\n---\n",
};
const atExit = "data:text/javascript,process.on('exit',()=>console.error(JSON.stringify(process.resourceUsage())))";

async function run(meter, name) {
  const folder = join(scratch, name, "case");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "00-create.yaml"), cases[name] + configMap);
  writeFileSync(join(folder, "00-assert.yaml"), configMap);
  meter.bytes = 0;
  const start = performance.now();
  // No controller removes a namespace here, and the 5 s that it takes elsewhere would hide any difference.
  const args = ["--import", atExit, bin, "test", name, "--skip-delete", "--kubeconfig", meter.kubeconfig];
  const { stderr } = await promisify(execFile)(process.execPath, args, { cwd: scratch });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split("\n").at(-1));
  const seconds = (performance.now() - start) / 1000;
  return { seconds, memory: maxRSS / 1024, cpu: (userCPUTime + systemCPUTime) / 1e6, received: meter.bytes / 2 ** 20 };
}

const rows = [];
let worst = 0;
try {
  await fill();
  const meters = [await metered(empty, "empty"), await metered(full, "full")];
  // Beyond 200 namespaces the monitors watch in another way.
  for (const total of [100, 1000]) {
    await addNamespaces(total);
    const namespaces = (await client.list({ apiVersion: "v1", kind: "Namespace" })).objects.length;
    for (const name of Object.keys(cases)) {
      const runs = [[], []];
      for (let round = 0; round < Number(flags.rounds); round++)
        for (const i of round % 2 ? [0, 1] : [1, 0]) runs[i].push(await run(meters[i], name));
      const compare = (key, digits, unit) => {
        const [before, after] = runs.map((some) => median(some.map((one) => one[key])));
        const ratio = key === "received" ? "" : ` (${(after / before).toFixed(2)})`;
        if (key === "seconds" || key === "memory") worst = Math.max(worst, after / before);
        return `${before.toFixed(digits)} to ${after.toFixed(digits)} ${unit}${ratio}`;
      };
      rows.push({
        ...{ Namespaces: namespaces, Case: name, Time: compare("seconds", 2, "s") },
        ...{ "Peak memory": compare("memory", 0, "MiB"), "CPU time": compare("cpu", 2, "s") },
        Received: compare("received", 2, "MiB"),
      });
    }
  }
} finally {
  await Promise.all(planes.map((plane) => plane.stop()));
}
printTable(rows);
console.log(`the worst ratio of time or memory is ${worst.toFixed(2)}, and ${maxRatio} is allowed (${load()})`);
process.exit(worst <= maxRatio ? 0 : 1);
