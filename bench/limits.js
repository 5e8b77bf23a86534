// Tries the limits of docs/reference/limits.md under a cap on the heap. Input past a limit must be refused or cut with a message.
// Input below one is tried at a quarter of its size too, and `growth` is how much more CPU the whole takes: 4 is linear.
// Usage: node bench/limits.js [--heap MIB] [--cluster] [WORD…]
// --cluster adds the trials that run a suite, on the cluster of $KUBECONFIG. Words choose trials by name.
import { spawnSync } from "node:child_process";
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { belowLimits, pastLimits } from "./limits/files.js";
import { floods } from "./limits/output.js";
import { bin, here, load, printTable, scratch } from "./support.js";

const { values: flags, positionals: words } = parseArgs({
  allowPositionals: true,
  options: { heap: { type: "string", default: "1024" }, cluster: { type: "boolean" } },
});
const maxCpuSeconds = 120;

/** A trial is `{ args, files, stdin, says }`. */
function run({ args, files = {}, stdin = "/dev/null", says }) {
  const cwd = mkdtempSync(join(scratch, "trial-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), content);
  }
  const node = [process.execPath, `--max-old-space-size=${flags.heap}`, "--import", here("limits/usage.js"), bin];
  const input = openSync(stdin, "r");
  const limited = `ulimit -c 0; ulimit -t ${maxCpuSeconds}; exec "$@" 2>&1`;
  const { stdout, signal } = spawnSync("sh", ["-c", limited, "sh", ...node, ...args.split(" ")], {
    cwd,
    stdio: [input, "pipe", "pipe"],
    maxBuffer: 2 ** 28,
    encoding: "utf8",
  });
  closeSync(input);
  const usage = existsSync(join(cwd, "usage.json")) ? JSON.parse(readFileSync(join(cwd, "usage.json"))) : {};
  rmSync(cwd, { recursive: true });
  const isRight = !signal && says.test(stdout) && !stdout.includes("internal error");
  if (!isRight) {
    process.exitCode = 1;
    console.error(`${args}: expected ${says}, and got ${signal ?? ""}\n${stdout.slice(0, 600)}\n`);
  }
  return { ...usage, outcome: isRight ? "as stated" : "WRONG" };
}

const chosen = (trials) =>
  Object.entries(trials).filter(([name]) => words.length === 0 || words.some((word) => name.includes(word)));
const row = (Input, { outcome, seconds, mebibytes }) => ({
  Input,
  outcome,
  "CPU s": seconds?.toFixed(1),
  "peak MiB": mebibytes?.toFixed(0),
});

const past = chosen({ ...pastLimits, ...(flags.cluster && floods) }).map(([name, make]) => row(name, run(make())));
if (past.length > 0) printTable(past);
const below = chosen(belowLimits).map(([name, make]) => {
  const [quarter, whole] = [0.25, 1].map((share) => run(make((most) => Math.floor(most * share))));
  return { ...row(name, whole), growth: (whole.seconds / quarter.seconds).toFixed(1) };
});
if (below.length > 0) printTable(below);
console.log(`a heap of ${flags.heap} MiB; ${load()}`);
