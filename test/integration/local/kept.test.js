// The state of kept clusters, with sleeping processes in place of their programs.
import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { bringDown, keptClusterStatus } from "../../../src/local/kept.ts";
import { withLock } from "../../../src/local/lock.ts";
import { birthOf } from "../../../src/process/identity.ts";
import { sleep } from "../../../src/util/time.ts";
import { isAlive, scratch } from "../../support/processes.js";

let directory;

beforeEach(() => {
  vi.stubEnv("XDG_STATE_HOME", scratch());
  directory = join(process.env.XDG_STATE_HOME, "seatrial/clusters/default");
  mkdirSync(join(directory, "seatrial-kept-control-plane-x"), { recursive: true });
});
afterEach(() => vi.unstubAllEnvs());

function sleeper(name) {
  const child = spawn("sleep", ["300"], { detached: true, stdio: "ignore" });
  onTestFinished(() => child.kill("SIGKILL"));
  return { name, pid: child.pid, birth: birthOf(child.pid) };
}

const record = (programs) => writeFileSync(join(directory, "cluster.json"), JSON.stringify({ programs }));

test("down ends the cluster's programs, and spares a stranger that has taken one's id", async () => {
  const [ours, stranger] = [sleeper("etcd"), sleeper("simulator")];
  record([ours, { ...stranger, birth: birthOf(process.pid) }]);
  writeFileSync(join(directory, "notes.txt"), "the user's");
  expect(await keptClusterStatus()).toMatchObject({ state: "unhealthy", problems: ["simulator has ended"] });
  expect(await bringDown({})).toBe(true);
  expect([isAlive(ours.pid), isAlive(stranger.pid)]).toEqual([false, true]);
  expect(readdirSync(directory)).toEqual(["notes.txt"]);
  expect(await bringDown({})).toBe(false);
});

test("after a reboot the cluster is down, whoever has its ids", async () => {
  const stranger = sleeper("etcd");
  record([{ ...stranger, birth: stranger.birth.replace(/^\w+/, "another") }]);
  expect(await keptClusterStatus()).toMatchObject({ state: "down", problems: ["all of its processes have exited"] });
  await bringDown({});
  expect(isAlive(stranger.pid)).toBe(true);
});

test.each(["", '{"programs":[{"pid":12', '{"programs":[{"pid":0,"birth":"x"}]}'])(
  "the record %j counts as none",
  async (text) => {
    writeFileSync(join(directory, "cluster.json"), text);
    expect((await keptClusterStatus()).state).toBe("down");
    await bringDown({});
    expect(readdirSync(directory)).toEqual([]);
  },
);

test("a later release's cluster is refused and left running", async () => {
  const program = sleeper("etcd");
  writeFileSync(join(directory, "cluster.json"), JSON.stringify({ format: 3, programs: [program] }));
  await expect(bringDown({})).rejects.toThrow("in format 3, and this one reads up to format 2; upgrade seatrial");
  expect(isAlive(program.pid)).toBe(true);
  expect(readdirSync(directory)).toContain("cluster.json");
});

test("the lock waits for a living holder, and not for a killed one", async () => {
  const { pid, birth } = sleeper();
  writeFileSync(join(directory, `lock_${pid}_${birth}_0`), "");
  const onWait = vi.fn(() => process.kill(pid, "SIGKILL"));
  expect(await withLock(directory, { onWait }, async () => isAlive(pid))).toBe(false);
  expect(onWait.mock.calls).toEqual([[pid]]);
});

test("the lock admits one at a time", async () => {
  const steps = [];
  const work = async () => {
    steps.push("in");
    await sleep(20);
    steps.push("out");
  };
  await Promise.all([1, 2, 3].map(() => withLock(directory, {}, work)));
  expect(steps.join(" ")).toBe("in out in out in out");
});
