// Runs Chainsaw and seatrial in the same way on one local cluster, and reads each one's verdicts.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { delimiter, join, relative, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { startLocalCluster } from "../dist/index.js";
import { bin, eventsOf, scratch } from "./support.js";

/** Comes first on the tests' PATH. */
export const ownPrograms = join(scratch, "programs");
mkdirSync(ownPrograms);
symlinkSync(bin, join(ownPrograms, "chainsaw"));

const verdictNames = { PASS: "passed", FAIL: "failed", SKIP: "skipped" };

/** Chainsaw's reports show some failed tests as passed, so this reads what Go's test runner prints. */
function chainsawVerdicts(output) {
  return [...output.matchAll(/^ *--- (PASS|FAIL|SKIP): chainsaw\/(.*)\[[^[]*\](?:#\d+)? \(/gm)].map(
    ([, verdict, folder]) => ({ folder, verdict: verdictNames[verdict] }),
  );
}

function seatrialVerdicts(record) {
  const events = existsSync(join(record, "events.jsonl")) ? eventsOf(record) : [];
  const folders = new Map(
    events
      .flatMap(({ type, cases }) => (type === "cases-found" ? cases : []))
      .map(({ id, directory }) => [id, directory]),
  );
  return events
    .filter(({ type }) => type === "case-finished")
    .map((event) => ({ folder: relative(".", folders.get(event.case)), verdict: event.status }));
}

export async function startContest(peer) {
  const cluster = await startLocalCluster({ nodes: 1 });
  const PATH = [ownPrograms, ...cluster.binDirectories, process.env.PATH].join(delimiter);
  const env = { ...process.env, PATH, KUBECONFIG: cluster.kubeconfig, NO_COLOR: "1" };
  let runs = 0;
  return {
    kubeconfig: cluster.kubeconfig,
    stop: () => cluster.stop(),
    kubectl: (args, input) => execFileSync("kubectl", args, { env, input, encoding: "utf8" }),
    /** `folders` has the sorted verdicts of each folder's tests. */
    async run(tool, cwd, args, { input = "", kubeconfig = cluster.kubeconfig } = {}) {
      const record = join(scratch, `record-${runs++}`);
      const [program, ...own] =
        tool === "chainsaw"
          ? [resolve(peer), "test", "--no-color"]
          : [join(ownPrograms, "chainsaw"), "test", "--no-history", "--record", record];
      const child = spawn(program, [...own, "--full-name", ...args], { cwd, env: { ...env, KUBECONFIG: kubeconfig } });
      child.stdin.on("error", () => {}).end(input);
      const [stdout, stderr, [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, "close"),
      ]);
      const folders = new Map();
      for (const { folder, verdict } of tool === "chainsaw" ? chainsawVerdicts(stdout) : seatrialVerdicts(record)) {
        folders.set(folder, [...(folders.get(folder) ?? []), verdict].sort());
      }
      return { code, folders, output: stdout + stderr };
    },
  };
}

export const tools = ["chainsaw", "seatrial"];
