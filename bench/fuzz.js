// Feeds our parsers mutated and generated input. Each must give a value or an error meant for users, and soon.
// Usage: node bench/fuzz.js [--seed N] [--seconds CPU_SECONDS_EACH | --inputs N] [--keep DIR] [TARGET…]
// The same seed and --inputs give the same inputs, apart from the few expressions that read the clock or chance.
import { fork } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { buildInstrumented } from "./fuzz/instrument.js";
import { targets } from "./fuzz/targets.js";
import { here, printTable, scratch } from "./support.js";

// Counted in CPU time, since a busy machine must not look like a hang. The clock is for one that blocks.
const hang = { cpuSeconds: 20, ms: 600_000 };

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: "string", default: "1" },
    seconds: { type: "string", default: "10" },
    inputs: { type: "string" },
    keep: { type: "string", default: ".seatrial/fuzz" },
  },
});
const names = positionals.length > 0 ? positionals : Object.keys(targets);
const unknown = names.find((name) => !targets[name]);
if (unknown) throw new Error(`there is no target ${unknown}; there are ${Object.keys(targets).join(", ")}`);

const modules = await buildInstrumented([...new Set(names.flatMap((name) => targets[name].modules))], scratch);
const budget = flags.inputs ? { inputs: Number(flags.inputs) } : { seconds: Number(flags.seconds) };
const rows = [];
for (const name of names) rows.push(await fuzz(name));
printTable(rows);
const total = (column) => rows.reduce((sum, row) => sum + row[column], 0);
console.log(`seed ${flags.seed}: ${total("inputs")} inputs, ${total("faults")} faults`);
process.exitCode = total("faults") > 0 ? 1 : 0;

/** In a process of its own, so that a hang or a crash of native code is a finding too. */
async function fuzz(name) {
  const cwd = join(scratch, name);
  const current = join(scratch, `${name}.input`);
  mkdirSync(cwd);
  writeFileSync(current, "");
  const row = { target: name, inputs: 0, accepted: 0, "branches reached": 0, faults: 0 };
  const report = (what, file) => {
    const kept = resolve(flags.keep, `${name}-${flags.seed}-${++row.faults}`);
    mkdirSync(flags.keep, { recursive: true });
    copyFileSync(file, kept);
    console.error(`${name}: ${what}\n  input: ${kept}`);
  };
  const settings = { name, modules, current, seed: Number(flags.seed), ...budget };
  const child = fork(here("fuzz/loop.js"), [JSON.stringify(settings)], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd },
    execArgv: ["--max-old-space-size=512"],
  });
  child.on("message", ({ fault, file, counts }) => (fault ? report(fault, file) : Object.assign(row, counts)));
  const watchdog = endOnHang(child, current);
  const [code, signal] = await once(child, "close");
  clearInterval(watchdog);
  if (code !== 0) report(child.killed ? "it hangs" : `it crashed with ${signal ?? code}`, current);
  return row;
}

function endOnHang(child, current) {
  let started;
  return setInterval(() => {
    if (child.exitCode !== null || child.signalCode !== null) return;
    const cpuSeconds = Number(readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ")[1].split(" ")[11]) / 100;
    const { mtimeMs } = statSync(current);
    if (started?.mtimeMs !== mtimeMs) started = { mtimeMs, cpuSeconds };
    if (cpuSeconds - started.cpuSeconds > hang.cpuSeconds || Date.now() - mtimeMs > hang.ms) child.kill("SIGKILL");
  }, 1000);
}
