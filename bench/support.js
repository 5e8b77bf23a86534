// What the benchmarks share. They drive the built program, so run `npm run build` first.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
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

export const seatrial = [process.execPath, bin];
export const inSeconds = (seconds) => `${seconds.toFixed(2)} s`;

/** Writes files into the scratch folder, each from text, a document or a list of documents. */
export function writeFiles(files) {
  for (const [name, content] of Object.entries(files)) {
    const documents = [content].flat().map((one) => (typeof one === "string" ? one : `${JSON.stringify(one)}\n`));
    mkdirSync(dirname(join(scratch, name)), { recursive: true });
    writeFileSync(join(scratch, name), documents.join("---\n"));
  }
}

/** Keeps a local cluster in the scratch folder while `work` runs, which spares those that the user keeps. */
export async function withKeptCluster(work) {
  const env = { XDG_STATE_HOME: join(scratch, "state") };
  const cluster = (command) =>
    execFileSync(process.execPath, [bin, "cluster", command], { env: { ...process.env, ...env }, stdio: "pipe" });
  // An interrupt ends the commands that `work` runs, and so `work`, after which the cluster must still go.
  const ignore = () => {};
  process.on("SIGINT", ignore);
  try {
    return await work({ ...env, KUBECONFIG: cluster("up").toString().trim() });
  } finally {
    cluster("down");
    process.off("SIGINT", ignore);
  }
}

/** Makes `--local` start a cluster, even if the user keeps one. */
export const noKeptCluster = { XDG_STATE_HOME: join(scratch, "no-state") };
