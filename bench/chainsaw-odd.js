// Odd cases under Chainsaw and seatrial. It compares their verdicts, and the file `trail` in which a case notes what
// it saw. It exits with 1 unless the cases that differ are exactly those in chainsaw-odd/intended.js.
// Usage: node bench/chainsaw-odd.js PATH/TO/chainsaw [PATTERN] [--verbose]
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { expressions, fixtures, trees } from "./chainsaw-odd/expressions.js";
import { files } from "./chainsaw-odd/files.js";
import { intended } from "./chainsaw-odd/intended.js";
import { operations } from "./chainsaw-odd/operations.js";
import { runs } from "./chainsaw-odd/runs.js";
import { structure } from "./chainsaw-odd/structure.js";
import { startContest, tools } from "./chainsaw-peer.js";
import { printTable, scratch } from "./support.js";

const { values, positionals } = parseArgs({ options: { verbose: { type: "boolean" } }, allowPositionals: true });
const [peer, pattern = ""] = positionals;
if (!peer) throw new Error("give the path of chainsaw");

const batchSize = 48;

/** Deleting hundreds of namespaces would keep the server too busy for short timeouts. */
function batchFlags(group, seconds) {
  const timeouts = { assert: seconds, error: seconds, apply: 3 * seconds, delete: 20, cleanup: 3 * seconds, exec: 60 };
  return [
    ...Object.entries(timeouts).map(([name, value]) => `--${name}-timeout=${value}s`),
    "--parallel=16",
    group === "structure" ? "--fast-namespace-deletion" : "--skip-delete",
  ];
}

function write(root, contents) {
  for (const [name, content] of Object.entries(contents)) {
    const documents = () => [content].flat().map((document) => JSON.stringify(document, null, 1));
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), typeof content === "string" ? content : documents().join("\n---\n"));
  }
}

let roots = 0;
const newRoot = () => join(scratch, `odd-${roots++}`);

function trailIn(folder) {
  const file = join(folder, "trail");
  return existsSync(file) ? ` ${JSON.stringify(readFileSync(file, "utf8").trim())}` : "";
}

/** One test that does not load, or that crashes it, ends all of Chainsaw's run. The batch is then halved. */
async function runBatch(tool, cases, flags) {
  if (cases.length === 0) return [];
  const root = newRoot();
  for (const [i, { contents }] of cases.entries()) write(join(root, `c${i}`), contents);
  const { folders, output } = await contest.run(tool, root, flags);
  if (values.verbose) console.log(output);
  if (folders.size > 0 || cases.length === 1) {
    return cases.map((_, i) => (folders.get(`c${i}`) ?? ["failed"]).join(", ") + trailIn(join(root, `c${i}`)));
  }
  const half = cases.length >> 1;
  return [...(await runBatch(tool, cases.slice(0, half), flags)), ...(await runBatch(tool, cases.slice(half), flags))];
}

/** A case with flags of its own is a whole run, of which the exit code counts too. */
async function runAlone(tool, { contents, args, input, after, isJudgedByExit }) {
  const root = newRoot();
  write(root, { "cluster.yaml": readFileSync(contest.kubeconfig, "utf8"), ...contents });
  const { code, folders, output } = await contest.run(tool, root, args, { input });
  if (values.verbose) console.log(output);
  if (isJudgedByExit) return `exit ${code}${code === 0 ? trailIn(root) : ""}`;
  const verdicts = [...folders].sort().map(([folder, all]) => `${folder}: ${all.join(", ")}; `);
  return `${verdicts.join("")}exit ${code}${trailIn(root)}${after ? ` ${JSON.stringify(after(root))}` : ""}`;
}

async function outcomesOf(tool, cases, flags) {
  const outcomes = new Map();
  const batched = cases.filter(({ args }) => !args);
  for (let start = 0; start < batched.length; start += batchSize) {
    const batch = batched.slice(start, start + batchSize);
    for (const [i, outcome] of (await runBatch(tool, batch, flags)).entries()) outcomes.set(batch[i], outcome);
  }
  const waiting = cases.filter(({ args }) => args);
  const work = async () => {
    for (let one = waiting.shift(); one; one = waiting.shift()) outcomes.set(one, await runAlone(tool, one));
  };
  await Promise.all(Array.from({ length: 8 }, work));
  return outcomes;
}

async function compare(group, all) {
  const cases = Object.entries(all)
    .map(([title, one]) => ({ title, ...(one.contents ? one : { contents: one }) }))
    .filter(({ title }) => new RegExp(pattern).test(`${group}: ${title}`));
  const [theirs, ours] = [new Map(), new Map()];
  // A busy machine makes short timeouts fail, so whatever is unexplained is run once more with long ones.
  for (const seconds of [3, 10]) {
    const open = cases.filter(
      (one) => !ours.has(one) || (theirs.get(one) !== ours.get(one)) !== intended.has(one.title),
    );
    for (const one of ours.size > 0 ? open : [])
      console.error(`again: ${one.title}\n  Chainsaw ${theirs.get(one)}\n  seatrial ${ours.get(one)}`);
    for (const [i, outcomes] of [theirs, ours].entries()) {
      for (const pair of await outcomesOf(tools[i], open, batchFlags(group, seconds))) outcomes.set(...pair);
    }
  }
  const row = { Cases: group, all: cases.length, "pass in both": 0, "fail in both": 0, intended: 0, unexplained: 0 };
  for (const one of cases) {
    const [a, b] = [theirs.get(one), ours.get(one)];
    const isIntended = intended.has(one.title);
    const agreement = /^failed|\bexit [1-9]/.test(a) ? "fail in both" : "pass in both";
    const column = (a !== b) !== isIntended ? "unexplained" : isIntended ? "intended" : agreement;
    row[column]++;
    if (column === "unexplained") process.exitCode = 1;
    if (column !== agreement || values.verbose)
      console.log(`${column}: ${one.title}\n  Chainsaw ${a}\n  seatrial ${b}`);
  }
  return row;
}

const contest = await startContest(peer);
try {
  for (const object of fixtures) {
    contest.kubectl(["create", "-f", "-"], typeof object === "string" ? object : JSON.stringify(object));
    if (object.kind === "CustomResourceDefinition")
      contest.kubectl(["wait", "crd", "--all", "--for=condition=Established"]);
  }
  const rows = [];
  for (const [group, cases] of Object.entries({ trees, expressions, operations, structure, files, runs }))
    rows.push(await compare(group, cases));
  printTable(rows);
} finally {
  await contest.stop();
}
