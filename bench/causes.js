// Injects bugs into the Go operator, one at a time. Prints whether each tool fails its suite, and names the cause.
// Usage: node bench/causes.js [--only NAME]... [--bin SEATRIAL] [--kuttl PATH] [--chainsaw PATH]
//                             [--timeout SECONDS] [--out DIR]
// It needs Go, and openssl for the peers. Builds are kept in ~/.cache/seatrial-bench.
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { bugs, heldOutBugs } from "./causes/bugs.js";
import { clearCluster, startCluster } from "./causes/cluster.js";
import { buildOperator } from "./causes/operator.js";
import { chainsaw, kuttl, seatrial } from "./causes/tools.js";
import { bin, here, load, printTable } from "./support.js";

const { values: flags } = parseArgs({
  options: {
    only: { type: "string", multiple: true },
    bin: { type: "string", default: bin },
    kuttl: { type: "string" },
    chainsaw: { type: "string" },
    timeout: { type: "string", default: "10" },
    out: { type: "string", default: here("../.seatrial/causes") },
  },
});

const correct = { name: "correct", edits: [] };
const names = [correct, ...bugs, ...heldOutBugs].map(({ name }) => name);
const unknown = flags.only?.find((name) => !names.includes(name));
if (unknown) throw new Error(`no bug is named ${unknown}; there are ${names.join(", ")}`);
const chosen = (list) => list.filter(({ name }) => flags.only?.includes(name) ?? true);
const tables = { "Known bugs": chosen(bugs), "Bugs written afterwards": chosen(heldOutBugs) };

const tools = { seatrial: seatrial(resolve(flags.bin), flags.timeout) };
if (flags.kuttl) tools.kuttl = kuttl(resolve(flags.kuttl), flags.timeout);
if (flags.chainsaw) tools.Chainsaw = chainsaw(resolve(flags.chainsaw), flags.timeout);

/** Each `cause:` up to the next blank line or verdict. A run whose cases pass gives its cause under a failed check. */
const causesIn = (output) => output.match(/^( *cause:|FAIL {2}monitor ).*(\n +\S.*)*/gm) ?? [];

/** Only seatrial's `cause:` counts, but all that a peer prints, and apart from that the operator's own log. */
function judge({ patterns }, tool, { code, output, operatorLog }) {
  const namesBug = (text) => patterns.every((pattern) => pattern.test(text));
  const failed = code !== 0;
  const texts = tool === "seatrial" ? causesIn(output) : [output];
  return {
    [`${tool} fails`]: failed,
    [`${tool} names it`]: failed && texts.some(namesBug),
    ...(tool !== "seatrial" && { [`the log beside ${tool} does`]: namesBug(operatorLog) }),
  };
}

async function runTools({ name }, folder) {
  const results = [];
  for (const [tool, run] of Object.entries(tools)) {
    const began = performance.now();
    const result = await run({ folder, saveAs: resolve(join(flags.out, `${name}.${tool.toLowerCase()}`)) });
    if (tool === "seatrial" && result.code === 2) throw new Error(`seatrial could not run:\n${result.output}`);
    clearCluster();
    console.error(
      `${name}: ${tool} exited with ${result.code} in ${((performance.now() - began) / 1000).toFixed(1)} s`,
    );
    results.push([tool, result]);
  }
  return results;
}

function printScores(title, scores) {
  const columns = Object.keys(scores[0].score);
  const row = (bug, cell) => ({ bug, ...Object.fromEntries(columns.map((column) => [column, cell(column)])) });
  console.log(`\n${title}:\n`);
  printTable([
    ...scores.map(({ name, score }) => row(name, (column) => (score[column] ? "yes" : "no"))),
    row(`of ${scores.length}`, (column) => scores.filter(({ score }) => score[column]).length),
  ]);
}

mkdirSync(flags.out, { recursive: true });
const folders = new Map([correct, ...Object.values(tables).flat()].map((bug) => [bug, buildOperator(bug)]));
const cluster = await startCluster();
try {
  for (const [tool, { code }] of await runTools(correct, folders.get(correct)))
    if (code !== 0) throw new Error(`${tool} fails the correct operator (${load()}): see ${flags.out}`);
  console.log("The correct operator passes.");

  for (const [title, list] of Object.entries(tables)) {
    const scores = [];
    for (const bug of list) {
      const results = await runTools(bug, folders.get(bug));
      const score = Object.assign({}, ...results.map(([tool, result]) => judge(bug, tool, result)));
      scores.push({ name: bug.name, score });
    }
    if (scores.length > 0) printScores(title, scores);
  }
  console.log(`\nSteps had ${flags.timeout} s, at ${load()}. The outputs are in ${flags.out}.`);
} finally {
  await cluster.stop();
}
