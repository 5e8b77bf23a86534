// From a command, or a saved file, to a verdict on the example operator, and where that time goes.
// Usage: node bench/loop.js [--runs 3] [--baseline OTHER_CHECKOUT]
// With --baseline, `npm run demo` is also timed there.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { measure } from "./measure.js";
import * as support from "./support.js";

const { bin, eventsOf, here, inSeconds, load, median, noKeptCluster, printTable, scratch, seatrial } = support;
const { runs, baseline } = parseArgs({
  options: { runs: { type: "string", default: "3" }, baseline: { type: "string" } },
}).values;

// A copy, whose sources can be changed.
const cwd = join(scratch, "examples/operator");
cpSync(here("../examples/operator"), cwd, { recursive: true, filter: (path) => !/\/(\.seatrial|dist)$/.test(path) });
for (const name of ["scripts", "node_modules", "package.json"]) symlinkSync(here(`../${name}`), join(scratch, name));

/** The case's own time is that of its steps. Its namespace and its cleanup count as ours. */
function partsOf(events, seconds) {
  const phase = (name) => events.find(({ lane, message }) => lane === "start-up" && message === name);
  const [build, start] = ["building the controllers", "starting the controllers"]
    .map(phase)
    .map((one) => (one ? (one.to - one.from) / 1000 : 0));
  const startOf = (role) => events.find((event) => event.type === "step-started" && event.role === role).at;
  const steps = (startOf("cleanup") - startOf("step")) / 1000;
  return {
    Verdict: seconds,
    Build: build,
    "Operator's start": start,
    Steps: steps,
    "The rest": seconds - build - start - steps,
  };
}

const rows = [];
async function report(name, once) {
  const all = [];
  for (let run = 0; run < Number(runs); run++) all.push(await once(run));
  const cells = Object.keys(all[0]).map((part) => [part, inSeconds(median(all.map((one) => one[part])))]);
  rows.push({ "One case": name, ...Object.fromEntries(cells) });
}

async function watching(env) {
  const args = [bin, "test", "--local", "--watch", "--test", "^serves$"];
  const child = spawn(process.execPath, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function verdict() {
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      if (/^1 passed/.test(line.value)) return;
      if (/^\d+ passed/.test(line.value)) break;
    }
    throw new Error("the case did not pass under --watch");
  }
  const save = (file, text) => async () => {
    const savedAt = Date.now();
    appendFileSync(join(cwd, file), text);
    await verdict();
    const seconds = (Date.now() - savedAt) / 1000;
    const records = join(cwd, ".seatrial/runs");
    const events = readdirSync(records, { withFileTypes: true }).flatMap((one) =>
      one.isDirectory() ? eventsOf(join(records, one.name)) : [],
    );
    return partsOf(
      events.filter(({ at }) => at >= savedAt),
      seconds,
    );
  };
  try {
    await verdict();
    await report("`--watch`, after a change to a source", save("src/main.ts", "\n"));
    await report("`--watch`, after a change to the case", save("tests/serves/00-assert.yaml", "\n"));
  } finally {
    if (child.kill("SIGINT")) await once(child, "exit");
  }
}

await support.withKeptCluster(async (env) => {
  const test = async (run) => {
    const record = join(scratch, `record-${run}`);
    const { seconds } = await measure([...seatrial, "test", "--local", "--test", "^serves$", "--record", record], {
      cwd,
      env,
    });
    return partsOf(eventsOf(record), seconds);
  };
  // Not counted: it installs the CRD.
  await test("first");
  await report("On a kept cluster", test);
  await watching(env);
});
printTable(rows);
console.log("\nThe target for the rest is 1 s.\n");

const checkouts = Object.entries({ "This checkout": here(".."), ...(baseline && { "The baseline": baseline }) });
const demos = new Map(checkouts.map(([name]) => [name, []]));
for (let run = 0; run < Number(runs); run++) {
  for (const [name, cwd] of checkouts)
    demos.get(name).push((await measure(["npm", "run", "demo"], { cwd, env: noKeptCluster })).seconds);
}
const last = median([...demos.values()].at(-1));
printTable(
  [...demos].map(([name, all]) => ({
    "`npm run demo`": name,
    Median: inSeconds(median(all)),
    Ratio: (median(all) / last).toFixed(2),
  })),
);
console.log(`\n${load()}`);
