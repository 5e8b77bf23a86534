// How far the longest of 4 shards is above the best possible, on a real suite and on generated durations.
// Usage: node bench/shards-balance.js, with KUBECONFIG naming a test cluster.
import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { loadavg } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { importSource } from "./source.js";
import { bin, scratch } from "./support.js";

const shards = 4;
const { splitCases } = await importSource("src/runner/selection/split.ts");
const { mergeRecords } = await importSource("src/record/merge.ts");
const { durationOf } = await importSource("src/record/run-state.ts");

let seed = 1;
function random() {
  seed = (seed * 48271) % 2147483647;
  return seed / 2147483647;
}
const logUniform = (least, most) => Math.round(least * (most / least) ** random());
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const percent = (ratio) => `${((ratio - 1) * 100).toFixed(1)}%`;

/** No split can do better. Exact for up to 14 cases, and otherwise too low if anything. */
function bestPossible(durations) {
  if (durations.length > 14) return Math.max(...durations, sum(durations) / shards);
  let best = Infinity;
  const place = ([first, ...rest], loads) => {
    if (Math.max(...loads) >= best) return;
    if (first === undefined) best = Math.max(...loads);
    else for (const load of new Set(loads)) place(rest, loads.with(loads.indexOf(load), load + first));
  };
  place(
    durations.toSorted((a, b) => b - a),
    Array(shards).fill(0),
  );
  return best;
}

const seatrial = (...args) => promisify(execFile)(process.execPath, [bin, ...args], { cwd: scratch });

async function durationsIn(record) {
  const { state } = await mergeRecords([join(scratch, record)]);
  return new Map([...state.cases.values()].map((one) => [one.name, durationOf(one, state.now)]));
}

async function realSuite() {
  for (let i = 0; i < 24; i++) {
    const commands = [{ command: `sleep ${logUniform(300, 15_000) / 1000}` }];
    mkdirSync(join(scratch, `t/case-${i}`), { recursive: true });
    const step = { apiVersion: "kuttl.dev/v1beta1", kind: "TestStep", commands };
    writeFileSync(join(scratch, `t/case-${i}/00-sleep.yaml`), JSON.stringify(step));
  }
  await seatrial("test", "t", "-n", "default", "--record", "whole");
  const recorded = await durationsIn("whole");
  for (const [how, ...flags] of [["by duration"], ["evenly", "--no-history"]]) {
    const runs = await Promise.all(
      Array.from({ length: shards }, async (_, i) => {
        await seatrial(
          "test",
          "t",
          "-n",
          "default",
          `--shard=${i + 1}/${shards}`,
          "--parallel=1",
          `--record=${how}/${i}`,
          ...flags,
        );
        return durationsIn(`${how}/${i}`);
      }),
    );
    await seatrial("report", how);
    const planned = runs.map((run) => [...run.keys()].map((name) => recorded.get(name)));
    for (const [what, lists] of Object.entries({ recorded: planned, "as run": runs.map((run) => [...run.values()]) })) {
      const loads = lists.map(sum);
      const seconds = loads.map((ms) => (ms / 1000).toFixed(1)).join(", ");
      console.log(
        `24 cases, ${how}, ${what}: ${seconds} s; ${percent(Math.max(...loads) / bestPossible(lists.flat()))}`,
      );
    }
  }
}

await realSuite();
for (const [least, most] of [
  [5, 14],
  [15, 300],
]) {
  const ratios = Array.from({ length: 500 }, () => {
    const spread = logUniform(2, 300);
    const durations = Array.from({ length: logUniform(least, most) }, () => logUniform(1000, 1000 * spread));
    const items = durations.map((durationMs, i) => ({ id: `${i}`, durationMs }));
    const loads = splitCases(items, shards).shards.map((shard) => sum(shard.map(({ durationMs }) => durationMs)));
    return Math.max(...loads) / bestPossible(durations);
  });
  console.log(`500 suites of ${least} to ${most} cases: at worst ${percent(Math.max(...ratios))}`);
}
console.log(`load average ${loadavg()[0].toFixed(1)}`);
process.exit();
