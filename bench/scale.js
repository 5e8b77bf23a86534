// Whether ten times the work takes at most 12 times as long: applies in one case, cases, and trials of `explore`.
// Usage: node bench/scale.js [--only applies,cases,trials] [--applies 500] [--cases 50] [--trials 10]
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { measure } from "./measure.js";
import * as support from "./support.js";

const { eventsOf, here, inSeconds, load, noKeptCluster, printTable, scratch, seatrial, writeFiles } = support;
const text = (fallback) => ({ type: "string", default: fallback });
const { only, ...sizes } = parseArgs({
  options: { only: text("applies,cases,trials"), applies: text("500"), cases: text("50"), trials: text("10") },
}).values;

const configMap = (name) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { name } });
const numbers = (count) => Array.from({ length: count }, (_, i) => i);
const caseOf = (folder, objects) => ({ [`${folder}/0-create.yaml`]: objects, [`${folder}/0-assert.yaml`]: objects });

const suites = {
  applies: (count) =>
    caseOf(
      `applies-${count}/all`,
      numbers(count).map((i) => configMap(`c-${i}`)),
    ),
  cases: (count) => Object.assign({}, ...numbers(count).map((i) => caseOf(`cases-${count}/c-${i}`, [configMap("c")]))),
};

const rows = [];
function report(name, count, small, large) {
  rows.push({
    "": `${count} and ${count * 10} ${name}`,
    Small: inSeconds(small.seconds),
    Large: inSeconds(large.seconds),
    Ratio: (large.seconds / small.seconds).toFixed(1),
    "Ratio of seatrial's CPU time": small.cpuSeconds ? (large.cpuSeconds / small.cpuSeconds).toFixed(1) : "",
    "Peak memory": `${large.megabytes.toFixed(0)} MB`,
  });
}

async function compareSuites(name, env) {
  const count = Number(sizes[name]);
  const run = (size) => {
    writeFiles(suites[name](size));
    return measure([...seatrial, "test", `${name}-${size}`, "--timeout", "600"], { env });
  };
  report(name, count, await run(count), await run(count * 10));
}

/** One search, in which each field of the schema gives alike trials. Its first tenth is compared with the whole. */
async function compareTrials() {
  const count = Number(sizes.trials);
  const properties = Object.fromEntries(numbers(count * 10).map((i) => [`field${i}`, { type: "boolean" }]));
  const status = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const openAPIV3Schema = { type: "object", properties: { spec: { type: "object", properties }, status } };
  const version = {
    name: "v1",
    served: true,
    storage: true,
    subresources: { status: {} },
    schema: { openAPIV3Schema },
  };
  const group = "explore.example.com";
  const controller = { name: "shops", command: `${process.execPath} operator.mjs`, ready: { log: "watching" } };
  writeFiles({
    "shops/operator.mjs": readFileSync(here("../test/cluster/explore/operator.js"), "utf8"),
    "shops/crds/shop.yaml": {
      ...{
        apiVersion: "apiextensions.k8s.io/v1",
        kind: "CustomResourceDefinition",
        metadata: { name: `shops.${group}` },
      },
      spec: { group, scope: "Namespaced", names: { kind: "Shop", plural: "shops" }, versions: [version] },
    },
    "shops/config/samples/shop.yaml": {
      apiVersion: `${group}/v1`,
      kind: "Shop",
      metadata: { name: "corner" },
      spec: {},
    },
    "shops/seatrial.yaml": { apiVersion: "seatrial/v1", kind: "TestSuite", crdDir: "crds", controllers: [controller] },
  });
  const record = join(scratch, "search");
  const command = [...seatrial, "explore", "--max-time", `${count * 7}s`, "--record", record];
  const { megabytes } = await measure(command, { cwd: join(scratch, "shops"), env: noKeptCluster });
  const timesOf = (wanted) => eventsOf(record).flatMap(({ type, at }) => (type === wanted ? at : []));
  const [start, ends] = [Math.min(...timesOf("case-started")), timesOf("case-finished").sort((a, b) => a - b)];
  const tenth = Math.max(Math.floor(ends.length / 10), 1);
  const until = (trials) => ({ seconds: (ends[trials - 1] - start) / 1000, megabytes });
  report("trials", tenth, until(tenth), until(tenth * 10));
}

const names = only.split(",");
if (names.some((name) => name in suites)) {
  await support.withKeptCluster(async (env) => {
    for (const name of names) if (name in suites) await compareSuites(name, env);
  });
}
if (names.includes("trials")) await compareTrials();
printTable(rows);
console.log(`\nThe target is 12. ${load()}`);
