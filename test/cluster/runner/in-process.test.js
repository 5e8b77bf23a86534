import { AsyncLocalStorage, createHook } from "node:async_hooks";
import { getEventListeners } from "node:events";
import { readFileSync } from "node:fs";
import { expect, inject, onTestFinished, vi } from "vitest";
import { loadConfig } from "../../../src/config/load.ts";
import { run } from "../../../src/runner/run.ts";
import { configMap, script, test, v1 } from "../../support/cli.js";

/** The timers, sockets and child processes that `work` opens, for as long as they stay open, with their stacks. */
function track(work) {
  const inWork = new AsyncLocalStorage();
  const open = new Map();
  const hook = createHook({
    init(id, type) {
      if (inWork.getStore() && ["Timeout", "TCPWRAP", "TCPSERVERWRAP", "PROCESSWRAP"].includes(type))
        open.set(id, new Error(type).stack);
    },
    destroy: (id) => open.delete(id),
  }).enable();
  onTestFinished(() => hook.disable());
  return { open, result: inWork.run(true, work) };
}

const listeners = () =>
  [process, process.stdout, process.stderr].map((one) =>
    Object.fromEntries(one.eventNames().map((name) => [name, one.listenerCount(name)])),
  );
const children = () => readFileSync(`/proc/self/task/${process.pid}/children`, "utf8");

test("run(config) works twice in one process, from JSON too, and leaves nothing behind", async ({ project }) => {
  project.write({
    "seatrial.yaml": v1.testSuite({
      testDirs: ["t"],
      timeout: 90,
      skipDelete: true,
      maxTime: "10m",
      controllers: [{ name: "idle", command: "sleep 600" }],
    }),
    "t/good/0-a.yaml": [configMap("a"), script("sleep 600", { background: true })],
    "t/good/0-assert.yaml": configMap("a"),
    "t/bad/0-a.yaml": script("test -e ../../fixed"),
  });
  const home = process.cwd();
  process.chdir(project.directory);
  onTestFinished(() => process.chdir(home));
  const config = await loadConfig({ access: { kubeconfig: inject("bareKubeconfig") } });
  const { signal } = new AbortController();
  const before = { listeners: listeners(), children: children() };

  async function statusesOf(given) {
    const { open, result } = track(() => run(given, { signal }));
    const { status, state } = await result;
    // A handle that is closing takes a moment to go.
    await vi.waitFor(() => expect([...open.values()]).toEqual([]), { timeout: 3000 });
    expect({ listeners: listeners(), children: children() }).toEqual(before);
    expect(getEventListeners(signal, "abort")).toEqual([]);
    return { run: status, ...Object.fromEntries([...state.cases.values()].map((one) => [one.name, one.status])) };
  }

  expect(await statusesOf(config)).toEqual({ run: "failed", good: "passed", bad: "failed" });
  project.write({ fixed: "" });
  expect(await statusesOf(JSON.parse(JSON.stringify(config)))).toEqual({
    run: "passed",
    good: "passed",
    bad: "passed",
  });
});
