// What does the proxy add to a request, and does the run's memory grow with the requests?
// It runs seatrial with this file as its controller, which sends each request both through the proxy and past it.
// Usage: node bench/proxy.js [OBJECTS]
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { load as parseYaml } from "js-yaml";
import { startControlPlane } from "../dist/index.js";
import { bin, load, median, printTable, quantile, scratch } from "./support.js";

const maps = "/api/v1/namespaces/default/configmaps";
const configMap = (name) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { name },
  data: { a: name.repeat(100) },
});

function clientOf(kubeconfig) {
  const { clusters, users } = parseYaml(readFileSync(kubeconfig, "utf8"));
  const [{ cluster }, { user }] = [clusters[0], users[0]];
  const pem = (data) => data && atob(data);
  const tls = { cert: pem(user["client-certificate-data"]), key: pem(user["client-key-data"]) };
  const agent = new Agent({ keepAlive: true, ca: pem(cluster["certificate-authority-data"]), ...tls });
  const headers = { "content-type": "application/json", ...(user.token && { authorization: `Bearer ${user.token}` }) };
  return async (method, path, body) => {
    const sent = request(cluster.server + path, { method, agent, headers }).end(JSON.stringify(body));
    const [reply] = await once(sent, "response");
    if (reply.statusCode >= 300) throw new Error(await text(reply));
    return path.includes("watch") ? reply.resume() : text(reply);
  };
}

/** utime and stime are in hundredths of a second. */
function seatrialsCpuMs() {
  const [user, system] = readFileSync(`/proc/${process.ppid}/stat`, "utf8").split(") ").at(-1).split(" ").slice(11);
  return (Number(user) + Number(system)) * 10;
}

async function asController(objects, results) {
  const ways = { direct: clientOf(process.env.DIRECT), proxied: clientOf(process.env.KUBECONFIG) };
  await ways.proxied("GET", `${maps}?watch=true`);
  const times = { direct: { GET: [], PUT: [] }, proxied: { GET: [], PUT: [] } };
  const cpuBefore = seatrialsCpuMs();
  for (let i = 0; i < 1000; i++) {
    const name = `m${i}`;
    await ways.direct("POST", maps, configMap(name));
    for (const way of i % 2 ? ["direct", "proxied"] : ["proxied", "direct"]) {
      for (const [method, body] of [["GET"], ["PUT", { ...configMap(name), data: { way } }]]) {
        const began = performance.now();
        await ways[way](method, `${maps}/${name}`, body);
        times[way][method].push(performance.now() - began);
      }
    }
  }
  const cpuMs = (seatrialsCpuMs() - cpuBefore) / (times.proxied.GET.length + times.proxied.PUT.length);
  const memory = [];
  for (let i = 0; i < objects; ) {
    const end = i + Math.ceil(objects / 5);
    const write = async () => {
      while (i < end) {
        const n = ++i;
        await ways.proxied("POST", maps, configMap(`object-${n}`));
        if (n % 2) await ways.proxied("DELETE", `${maps}/object-${n}`);
      }
    };
    await Promise.all(Array.from({ length: 16 }, write));
    const kilobytes = Number(execFileSync("ps", ["-o", "rss=", "-p", `${process.ppid}`]));
    memory.push({ "objects created": i, "seatrial's memory, MB": Math.round(kilobytes / 1024) });
  }
  writeFileSync(results, JSON.stringify({ times, cpuMs, memory }));
  await ways.proxied("POST", maps, configMap("done"));
}

async function measure(objects) {
  const cluster = await startControlPlane();
  const results = join(scratch, "results.json");
  const args = [fileURLToPath(import.meta.url), objects, results];
  const controller = { name: "bench", command: process.execPath, args, env: { DIRECT: cluster.kubeconfig } };
  const suite = { apiVersion: "seatrial/v1", kind: "TestSuite", namespace: "default", timeout: 3600 };
  mkdirSync(join(scratch, "tests/one"), { recursive: true });
  writeFileSync(join(scratch, "seatrial.yaml"), JSON.stringify({ ...suite, controllers: [controller] }));
  writeFileSync(join(scratch, "tests/one/00-assert.yaml"), JSON.stringify(configMap("done")));
  const flags = ["--kubeconfig", cluster.kubeconfig, "--skip-delete", "--monitors=off", "--no-history"];
  const run = spawn(process.execPath, [bin, "test", "tests", ...flags], { cwd: scratch, stdio: "inherit" });
  await once(run, "close").finally(() => cluster.stop());
  const { times, cpuMs, memory } = JSON.parse(readFileSync(results, "utf8"));
  const ms = (value) => value.toFixed(2);
  printTable(
    ["GET", "PUT"].map((method) => {
      const [direct, proxied] = [times.direct[method], times.proxied[method]];
      return {
        request: method,
        "median, direct": ms(median(direct)),
        "median, proxied": ms(median(proxied)),
        "added, ms": ms(median(proxied) - median(direct)),
        "added at the 95th percentile": ms(quantile(proxied, 0.95) - quantile(direct, 0.95)),
      };
    }),
  );
  console.log(`\nseatrial used ${ms(cpuMs)} ms of CPU time for each of those requests, and its watch event.\n`);
  printTable(memory);
  console.log(`\nAt ${load()}.`);
}

const [objects = "20000", results] = process.argv.slice(2);
await (results ? asController(Number(objects), results) : measure(objects));
