// What the benchmarks share. They drive the built program, so run `npm run build` first.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const here = (path) => fileURLToPath(new URL(path, import.meta.url));

export const bin = resolve(process.env.SEATRIAL_TEST_BIN ?? here("../dist/seatrial.js"));

export const scratch = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const quantile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.round((numbers.length - 1) * share)];
export const median = (numbers) => quantile(numbers, 0.5);
export const load = () => `load average ${loadavg()[0].toFixed(1)}`;

export function printTable(rows) {
  const columns = Object.keys(rows[0]);
  for (const cells of [columns, columns.map(() => "---"), ...rows.map(Object.values)])
    console.log(`| ${cells.join(" | ")} |`);
}

/** Writes the reference workload into the scratch folder, under the name of its format. */
export function makeSuite(format, cases) {
  execFileSync(process.execPath, [here("make-suite.mjs"), join(scratch, format), String(cases), format]);
}

export const currentKubeconfig = () =>
  JSON.parse(execFileSync("kubectl", ["config", "view", "--minify", "--flatten", "-o", "json"]));

export const eventsOf = (record) =>
  readFileSync(join(record, "events.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
