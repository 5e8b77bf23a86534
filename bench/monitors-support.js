import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";

export const seatrial = resolve(process.env.SEATRIAL_TEST_BIN ?? "dist/seatrial.js");

export const scratch = mkdtempSync(join(tmpdir(), "bench-monitors-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

export const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
export const load = () => `load average ${loadavg()[0].toFixed(1)}`;

export const currentKubeconfig = () =>
  JSON.parse(execFileSync("kubectl", ["config", "view", "--minify", "--flatten", "-o", "json"]));

export const eventsOf = (record) =>
  readFileSync(join(record, "events.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
