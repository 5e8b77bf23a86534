// Fuzzes one target. An input that reaches a new branch joins those that are mutated.
import { copyFileSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import { Mutator } from "./mutate.js";
import { Random } from "./random.js";
import { wordsOf } from "./samples.js";
import { targets } from "./targets.js";

const { name, modules, current, seed, seconds = Infinity, inputs = Infinity } = JSON.parse(process.argv[2]);
// Inputs are under 1 MB, so this much time means that it is not linear.
const slowSeconds = 3;
const maxKept = 20_000;

const seen = new Uint8Array(2 ** 20);
let branches = 0;
globalThis.reached = (branch) => {
  branches += 1 - seen[branch];
  seen[branch] = 1;
};

Socket.prototype.connect = () => {
  throw new Error("the fuzzer opens no connection");
};

const target = targets[name];
const load = (path) => import(join(modules, `${path}.mjs`));
const [{ UserError }, { Failure }] = await Promise.all(["util/errors", "data/problem"].map(load));
const code = Object.assign({}, ...(await Promise.all(target.modules.map(load))));
const random = new Random(seed);
const corpus = await target.samples(code);
const mutator = new Mutator(random, corpus, wordsOf(target.words ?? []), target.structure);
const currentFile = openSync(current, "w");
const counts = { inputs: 0, accepted: 0 };
const faults = new Set();

const cpuSeconds = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
const send = (message) => new Promise((done) => process.send(message, done));
const sendCounts = () => send({ counts: { ...counts, "branches reached": branches } });

// Some code turns whatever it catches into a message.
const internal =
  /internal error|call stack|Cannot read prop|\w\.\w+ is not a function|is not iterable|Invalid (string|array) length|Invalid time value/;

async function attempt(input) {
  const bytes = Buffer.from(input, target.isBinary ? "latin1" : "utf8");
  writeSync(currentFile, bytes, 0, bytes.length, 0);
  ftruncateSync(currentFile, bytes.length);
  const [before, started] = [{ branches, ...counts }, cpuSeconds()];
  try {
    await target.run(input, code, current);
    counts.accepted++;
  } catch (error) {
    const isOurs = (error instanceof UserError || error instanceof Failure) && error.message;
    if (!isOurs || (internal.test(error.message) && !internal.test(input))) {
      const trace = String(error?.stack ?? error)
        .slice(0, 2000)
        .split("\n")
        .slice(0, 5);
      await note(error instanceof RangeError ? error.message : (trace[1] ?? trace[0]), trace.join("\n"));
    }
  }
  const took = cpuSeconds() - started;
  if (took > slowSeconds) await note(`slow ${input.length}`, `${input.length} characters took ${took.toFixed(1)} s`);
  if (++counts.inputs % 1000 === 0) await sendCounts();
  // One that is accepted leads further than one that is refused, so it is mutated more often.
  const weight = counts.accepted > before.accepted ? 8 : 1;
  if (branches > before.branches && input.length < maxKept) corpus.push(...Array(weight).fill(input));
}

async function note(kind, fault) {
  if (faults.has(kind)) return;
  const file = `${current}.${faults.add(kind).size}`;
  copyFileSync(current, file);
  await send({ fault, file });
}

for (const sample of [...corpus]) await attempt(sample);
const end = cpuSeconds() + seconds;
while (counts.inputs < inputs && cpuSeconds() < end) {
  await attempt(target.generate && random.oneIn(3) ? target.generate(random) : mutator.next());
}
await sendCounts();
process.exit();
