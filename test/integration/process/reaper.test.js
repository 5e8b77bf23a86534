import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { start } from "../../../src/process/child.ts";
import {
  eventually,
  isAlive,
  pidsOfTree,
  processesWith,
  scratch,
  stubbornTree,
  useHarness,
} from "../../support/processes.js";

const startHarness = useHarness("src/process/child.ts", "src/process/reaper.ts");
const json = JSON.stringify;

const busyHarness = (folder) => `
  const secret = api.privateDirectory("secret");
  await api.run("sh", ["-c", "echo key > key; mkdir locked; touch locked/file; chmod 500 locked"], { cwd: secret });
  api.undoIfAbandoned(["touch", ${json(join(folder, "it's undone"))}]);
  api.undoIfAbandoned(["touch", ${json(join(folder, "called off"))}])();
  process.on("SIGUSR2", () => process.exit(0));
  await api.start("sh", ["-c", ${json(stubbornTree(join(folder, "pids")))}]);`;

test.each([
  ["SIGKILL", (pid) => process.kill(pid, "SIGKILL")],
  ["SIGKILL to its whole group", (pid) => process.kill(-pid, "SIGKILL")],
  ["SIGTERM", (pid) => process.kill(pid, "SIGTERM")],
  ["its own exit", (pid) => process.kill(pid, "SIGUSR2")],
])("after %s, a harness leaves no process or private file, and its undo has run", async (_, end) => {
  const folder = scratch();
  const bystander = await start("sleep", ["300"]);
  const { child, temporary } = startHarness(busyHarness(folder));
  const pids = await pidsOfTree(join(folder, "pids"));
  expect(pids.filter(isAlive)).toEqual(pids);
  expect(readdirSync(temporary)).toHaveLength(1);

  end(child.pid);

  await eventually(() => expect(readdirSync(temporary)).toEqual([]));
  await eventually(() => expect(processesWith("TMPDIR", temporary)).toEqual([]));
  expect(pids.filter(isAlive)).toEqual([]);
  expect(readdirSync(folder).sort()).toEqual(["it's undone", "pids"]);
  expect(isAlive(bystander.pid)).toBe(true);
  await bystander.stop();
});

test("what a finished command left running neither holds the harness open nor outlives it", async () => {
  const { exited, firstOutput, temporary } = startHarness(`
    console.log((await api.run("sh", ["-c", "setsid sleep 300 & echo $!"])).output);`);
  const pid = Number(await firstOutput);
  expect(pid).toBeGreaterThan(1);
  expect(await exited).toEqual([0, null]);
  expect(readdirSync(temporary)).toEqual([]);
  await eventually(() => expect(isAlive(pid)).toBe(false));
});

test("a harness that is killed as another's command still clears up after itself", async () => {
  const [folder, temporary] = [scratch(), scratch()];
  const [node, ...args] = startHarness.commandFor(busyHarness(folder));
  const inner = await start(node, args, { env: { TMPDIR: temporary } });
  const pids = await pidsOfTree(join(folder, "pids"));
  await inner.stop();
  await eventually(() => expect(readdirSync(temporary)).toEqual([]));
  expect(pids.filter(isAlive)).toEqual([]);
  expect(existsSync(join(folder, "it's undone"))).toBe(true);
});

test("a temporary folder that cannot be made is a plain error", async () => {
  const code = `await api.run("true", []).catch((error) => console.log(error.message));`;
  const { firstOutput } = startHarness(code, { TMPDIR: "/no/such/folder" });
  expect(await firstOutput).toBe("cannot make a temporary folder in /no/such/folder: no such file or directory\n");
});
