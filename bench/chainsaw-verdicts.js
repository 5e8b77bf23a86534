// Verdicts on Chainsaw's own end-to-end suite under both tools, as it is and then with expected values altered.
// Usage: node bench/chainsaw-verdicts.js PATH/TO/chainsaw PATH/TO/testdata/e2e [original] [altered]
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CORE_SCHEMA, loadAll, mergeTag } from "js-yaml";
import { startControlPlane } from "../dist/index.js";
import { ownPrograms, startContest, tools } from "./chainsaw-peer.js";
import { printTable, scratch } from "./support.js";

const [peer, suite, ...parts] = process.argv.slice(2);
if (!suite) throw new Error("give the paths of chainsaw and of its testdata/e2e");
const isWanted = (part) => parts.length === 0 || parts.includes(part);

// Those of Chainsaw's Makefile. Its config would skip all that follows a failure.
const flags = `--remarshal --config config.yaml --values values.yaml --set env=poc --set clusterDirectory=my-cluster
  --set-string image.tag=01 --fail-fast=false`.split(/\s+/);
const hurried = [
  "--parallel=8",
  "--fast-namespace-deletion",
  "--assert-timeout=8s",
  "--apply-timeout=15s",
  "--exec-timeout=60s",
];

// It replaces a pod's conditions, and must see them before the pod's node writes its own.
const racesNode = "examples/patch";

// One test looks at kind's DNS server.
const labels = { "k8s-app": "kube-dns" };
const dns = {
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "coredns", namespace: "kube-system", labels },
  spec: {
    selector: { matchLabels: labels },
    template: {
      metadata: { labels },
      spec: { containers: [{ name: "dns", image: "dns", securityContext: { runAsNonRoot: true } }] },
    },
  },
};

/** One test starts a kind cluster, which would pull images. It gets a second control plane on loopback. */
function standInForKind({ kubeconfig }) {
  const script = `#!/bin/sh\n[ "$1" != create ] || cp '${kubeconfig}' "$6"\n`;
  writeFileSync(join(ownPrograms, "kind"), script, { mode: 0o755 });
}

const isMap = (value) => typeof value === "object" && value !== null;
const readDocuments = (file) =>
  // Through JSON, so that altering one use of an anchor leaves the others.
  JSON.parse(JSON.stringify(loadAll(readFileSync(file, "utf8"), { schema: CORE_SCHEMA.withTags(mergeTag) })));

function* leavesOf(value, path) {
  if (!isMap(value)) yield path;
  else for (const [key, inner] of Object.entries(value)) yield* leavesOf(inner, [...path, key]);
}

/** Each value that an `assert` or a `check` expects, except the kind of object. */
function expectedValues(file) {
  const documents = readDocuments(join(suite, file));
  if (documents.some((document) => document?.spec?.skip)) return [];
  return [...leavesOf(documents, [])].flatMap((path) => {
    const place = path.join("/");
    if (/\/(apiVersion|kind)$/.test(place)) return [];
    if (/\/(assert\/resource|check)\//.test(place)) return [{ file, path }];
    if (!place.endsWith("/assert/file")) return [];
    const name = path.reduce((value, key) => value[key], documents);
    const isAlsoApplied = JSON.stringify(documents).includes(`"apply":{"file":${JSON.stringify(name)}`);
    if (name.startsWith("(") || isAlsoApplied) return [];
    const other = join(dirname(file), name);
    return [...leavesOf(readDocuments(join(suite, other)), [])]
      .filter((inner) => !["apiVersion", "kind"].includes(inner.at(-1)))
      .map((inner) => ({ file: other, path: inner }));
  });
}

function altered(value) {
  if (typeof value === "boolean") return !value;
  if (typeof value === "number") return value + 1;
  return value === null || value.startsWith("(") ? "altered" : `${value}x`;
}

function alter(root, { file, path }) {
  const documents = readDocuments(join(root, file));
  const holder = path.slice(0, -1).reduce((value, key) => value[key], documents);
  holder[path.at(-1)] = altered(holder[path.at(-1)]);
  writeFileSync(join(root, file), documents.map((document) => JSON.stringify(document)).join("\n---\n"));
}

let copies = 0;
async function runBoth({ kubeconfig }, args, alterations = []) {
  const results = [];
  for (const tool of tools) {
    const root = join(scratch, `suite-${copies++}`);
    cpSync(suite, root, { recursive: true });
    for (const alteration of alterations) alter(root, alteration);
    // One test names its namespace, and a hurried run does not wait for that to go.
    contest.kubectl(["delete", "namespace", "foo", "--ignore-not-found", "--kubeconfig", kubeconfig]);
    const { folders, output } = await contest.run(tool, root, [...flags, ...args], { kubeconfig });
    if (folders.size === 0) throw new Error(`${tool} ran nothing:\n${output}`);
    results.push(folders);
  }
  return results;
}

const show = (verdicts = ["not run"]) => verdicts.join(", ");

async function compareOriginal(title, cluster, folder) {
  const [theirs, ours] = await runBoth(cluster, [folder]);
  const count = (folders, verdict) => [...folders.values()].flat().filter((one) => one === verdict).length;
  printTable(
    [theirs, ours].map((folders, i) => ({
      [title]: tools[i],
      ...Object.fromEntries(["passed", "failed", "skipped"].map((verdict) => [verdict, count(folders, verdict)])),
    })),
  );
  for (const folder of new Set([...theirs.keys(), ...ours.keys()])) {
    const [a, b] = [show(theirs.get(folder)), show(ours.get(folder))];
    if (a !== b) process.exitCode = 1;
    if (a !== b || /failed|skipped/.test(a)) console.log(`${folder}: Chainsaw ${a}; seatrial ${b}`);
  }
}

/** A round alters one value in each folder, so that no test runs beside a copy of itself. */
async function compareAltered(cluster, isChosen, tally) {
  const byFolder = new Map();
  for (const file of readdirSync(suite, { recursive: true }).sort()) {
    if (!/(chainsaw-test|\/template)\.ya?ml$/.test(file)) continue;
    byFolder.set(dirname(file), [...(byFolder.get(dirname(file)) ?? []), ...expectedValues(file)]);
  }
  const queues = [...byFolder].filter(([folder, values]) => isChosen(folder) && values.length > 0);
  const controls = await runBoth(cluster, [...hurried, ...queues.map(([folder]) => folder)]);
  for (const [folder] of queues) {
    if (controls.some((folders) => show(folders.get(folder)).includes("failed")))
      throw new Error(`${folder} fails even unaltered`);
  }
  tally.folders += queues.length;
  for (let round = 0; queues.some(([, values]) => values[round]); round++) {
    const chosen = queues.filter(([, values]) => values[round]);
    const alterations = chosen.map(([, values]) => values[round]);
    const results = await runBoth(cluster, [...hurried, ...chosen.map(([folder]) => folder)], alterations);
    for (const [i, [folder]] of chosen.entries()) {
      const [a, b] = results.map((folders) => show(folders.get(folder)));
      const outcome = a !== b ? "differ" : a.includes("failed") ? "fail in both" : "pass in both";
      tally["Altered values"]++;
      tally[outcome]++;
      if (outcome === "fail in both") continue;
      if (outcome === "differ") process.exitCode = 1;
      console.log(`${alterations[i].file} at ${alterations[i].path.join(".")}: Chainsaw ${a}; seatrial ${b}`);
    }
  }
}

const contest = await startContest(peer);
const second = await startControlPlane({ controllerManager: true });
try {
  standInForKind(second);
  contest.kubectl(["create", "-f", "-"], JSON.stringify(dns));
  if (isWanted("original")) {
    await compareOriginal("As it is", contest, "examples");
    await compareOriginal(`${racesNode} without a node`, second, racesNode);
  }
  if (isWanted("altered")) {
    const tally = { "Altered values": 0, folders: 0, "fail in both": 0, "pass in both": 0, differ: 0 };
    await Promise.all([
      compareAltered(contest, (folder) => folder !== racesNode, tally),
      compareAltered(second, (folder) => folder === racesNode, tally),
    ]);
    printTable([tally]);
  }
} finally {
  await Promise.all([contest.stop(), second.stop()]);
}
