// Ways for a broken device to slip past a test. Each fails, beside a sound device that passes.
import { setTimeout as sleep } from "node:timers/promises";
import { describe } from "vitest";
import { impatient, onLines, onTerminal, test } from "../../unit/console/support.js";

describe.concurrent("a forbidden marker", () => {
  const late = (bench, text, delays = [600]) =>
    bench.shell(async (_, socket) => {
      socket.write("\r\nbox# ");
      for (const ms of delays) socket.write(await sleep(ms, "\r\nworking"));
      socket.write(text);
    });

  test.for([
    ["after the last prompt", "\r\nKernel panic\r\n", undefined],
    ["on an unfinished line", " panic", undefined],
    ["after more output", "\r\nKernel panic\r\n", [700, 700, 700]],
  ])("fails %s", async ([, text, delays], { bench, expect }) => {
    const outcome = await bench.run({ test: ["idle"] }, await late(bench, text, delays));
    expect(outcome).toMatchObject({ exitCode: 1, message: expect.stringMatching(/the state panic was seen/) });
  });

  test("is not one that a trigger answers, and the wait for it is no timeout", async ({ bench, expect }) => {
    const sections = { triggers: { login: ["admin"] }, test: ["idle"] };
    expect((await bench.run(sections, await late(bench, "\r\nlogin: "), impatient)).exitCode).toBe(0);
  });

  test("is not awaited for ever on a line that never rests", async ({ bench, expect }) => {
    const target = { type: "program", command: ["sh", "-c", "echo fw 1.0; while sleep 0.2; do echo tick; done"] };
    expect((await bench.run({ initconfig: [], test: ["fw"] }, target)).exitCode).toBe(0);
  });

  test.for([
    ["the test ends", [], {}],
    ["the test waits for a state", ["boot", "login"], { boot: ["WATCH_STATES"] }],
    ["a trigger ignores them too", ["WATCH_STATES", "flapping"], { flap: ["IGNORE_STATES"] }],
  ])("seen before states are ignored still fails when %s", async ([, rest, triggers], { bench, expect }) => {
    const actions = { reboot: ["IGNORE_STATES", rest[0] === "boot" ? "restart" : "say bye"] };
    const run = (first) => bench.run({ triggers, actions, test: [first, "reboot", ...rest] });
    expect((await run("crash")).message).toMatch(/the state panic/);
    expect((await run("idle")).exitCode).toBe(0);
  });
});

describe.concurrent("what came before a command does not answer it:", () => {
  test("a banner", async ({ bench, expect }) => {
    const run = async (answer) => {
      const target = await bench.serve((socket) => {
        socket.write("fw 1.0\r\nbox# ");
        onLines(socket, () => socket.write(`\r\n${answer}\r\nbox# `));
      });
      return (await bench.run({ initconfig: [], test: ["check", "fw"] }, target, impatient)).exitCode;
    };
    expect([await run("not found"), await run("fw 1.0")]).toEqual([2, 0]);
  });

  test("the output of initconfig", async ({ bench, expect }) => {
    const run = (...steps) => bench.run({ initconfig: ["shell", "check"], test: steps }, onTerminal, impatient);
    expect([(await run("idle", "fw")).exitCode, (await run("fw", "idle")).exitCode]).toEqual([2, 0]);
  });

  test("an earlier command's prompt", async ({ bench, expect }) => {
    const run = async (last, ...states) => {
      const sections = { actions: { go: ["NOPRWAIT", "say saved", last] }, test: ["go", ...states] };
      return (await bench.run(sections, onTerminal, { ...impatient, noPromptWaitMs: 500, timeoutMs: 2000 })).exitCode;
    };
    expect(await run("nap 100", "shell")).toBe(2);
    expect(await run("say back", "shell")).toBe(0);
    expect(await run("ver", "shell", "fw", "shell")).toBe(0);
  });
});

describe.concurrent("a test does not pass", () => {
  test("with a command that was never sent", async ({ bench, expect }) => {
    const actions = { go: ["NOPRWAIT", "quit", "IGNORE_STATES", "save"] };
    const outcome = await bench.run({ actions, test: ["go"] }, onTerminal, { reconnect: false });
    expect(outcome).toMatchObject({ exitCode: 1, sent: ["quit"], message: expect.stringMatching(/last commands/) });
  });

  test("when the line drops while it sleeps", async ({ bench, expect }) => {
    const target = await bench.serve((socket) => socket.write("box# ", () => sleep(700).then(() => socket.end())));
    const sections = { test: ["SLEEP_RANDOM"], options: { sleep_min: 6, sleep_max: 6, sleep_sockWait: 0 } };
    const [dropped, steady] = await Promise.all([bench.run(sections, target), bench.run(sections)]);
    expect(dropped.message).toMatch(/^the line was dropped .* while the test slept/);
    expect(steady.exitCode).toBe(0);
  });

  test("with a last action that ran while a reboot had states ignored", async ({ bench, expect }) => {
    const sections = { triggers: { boot: ["WATCH_STATES"] }, actions: { reboot: ["IGNORE_STATES", "nap 100"] } };
    const outcome = await bench.run({ ...sections, test: ["reboot", "idle"] });
    expect(outcome.message).toMatch(/^states were still ignored when the action "idle" ran/);
    expect((await bench.run({ ...sections, test: ["IGNORE_STATES", "crash", "idle"] })).exitCode).toBe(0);
  });

  test("because a trigger has NOPRWAIT", async ({ bench, expect }) => {
    const sections = { triggers: { flap: ["NOPRWAIT"] }, actions: { hang: ["warn", "nap 100"] }, test: ["hang"] };
    expect((await bench.run(sections, onTerminal, impatient)).exitCode).toBe(2);
  });

  test("when a trigger's LOCAL command fails", async ({ bench, expect }) => {
    const sections = { triggers: { flap: ["LOCAL", "sleep 0.2; false"] }, test: ["flapping", "flap"] };
    expect((await bench.run(sections)).message).toBe("the LOCAL command exited with status 1");
  });
});
