import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe } from "vitest";
import { freePort, needs, telnetd } from "../../support/console-lab.js";
import { impatient, onTerminal, test } from "../../unit/console/support.js";

const sections = { test: ["check", "fw"] };
const quick = { ...impatient, reconnectWaitMs: 0 };

describe.concurrent("faults", () => {
  test("a refused connection", async ({ bench, expect }) => {
    const port = await freePort();
    const message = `cannot connect to tcp 127.0.0.1:${port}: the connection was refused`;
    expect(await bench.run(sections, { type: "tcp", host: "127.0.0.1", port })).toMatchObject({ exitCode: 1, message });
  });

  test("a step waits for a server that is still starting", async ({ bench, expect, skip }) => {
    needs({ skip }, "busybox");
    const port = await freePort();
    const running = bench.run(sections, { type: "telnet", host: "127.0.0.1", port }, {}, { retriesConnecting: true });
    await sleep(300);
    bench.keep(await telnetd({ port }));
    expect((await running).exitCode).toBe(0);
  });

  test("a silent device", async ({ bench, expect }) => {
    const outcome = await bench.run(sections, await bench.serve(() => {}), impatient);
    expect(outcome).toMatchObject({ exitCode: 2, message: expect.stringMatching(/^the device is silent/) });
    expect(outcome.problem.notes).toEqual(['awaited: the state shell ("box#")']);
  });

  test("a timeout shows what was awaited, where, and the last lines", async ({ bench, expect }) => {
    const lines = Array.from({ length: 40 }, (_, i) => `line ${i}\r\n`).join("");
    const target = await bench.shell((_, socket) => socket.write(`${lines}\x1b[7m--More--\x1b[0m`));
    const { exitCode, problem } = await bench.run(sections, target, impatient);
    expect([exitCode, problem.source.line]).toEqual([2, 5]);
    expect(problem.message).toMatch(/^timed out after \S+ s, waiting for a prompt \("box#"\) after "ver"$/);
    expect(problem.output).toMatch(/^line 28\n.*line 39\n--More--$/s);
  });

  test("a line that drops and stays down", async ({ bench, expect }) => {
    const target = await bench.shell(() => target.stop());
    const outcome = await bench.run(sections, target, { ...quick, reconnect: true });
    expect(outcome.exitCode).toBe(2);
    expect(outcome.message).toMatch(/^the line was dropped \(.*\) and did not come back: the connection was refused/);
  });

  test("a server that only ever hangs up is not hammered", async ({ bench, expect }) => {
    let connections = 0;
    const target = await bench.serve((socket) => socket.end(`Port already in use ${++connections}\r\n`), "tcp");
    const outcome = await bench.run(sections, target, quick);
    expect(outcome).toMatchObject({ exitCode: 2, message: expect.stringMatching(/^the line was dropped/) });
    expect(outcome.problem.output).toMatch(/Port already in use/);
    expect(connections).toBeLessThan(15);
  });

  test("a drop fails the test, unless it may reconnect", async ({ bench, expect }) => {
    const target = await bench.shell((line, socket) =>
      line === "ver" ? socket.write("\r\nfw 1.0\r\nbox# ") : socket.end(),
    );
    const dropping = { test: ["idle", "check", "fw"] };
    const survived = await bench.run(dropping, target, { reconnectWaitMs: 0, reconnect: true });
    expect(survived).toMatchObject({ exitCode: 0, warnings: [] });
    const failed = await bench.run(dropping, target, { reconnectWaitMs: 0 });
    expect(failed).toMatchObject({
      exitCode: 1,
      message: expect.stringMatching(/^the line was dropped .* "say idle"$/),
    });
  });

  test("a reboot takes telnetd away, and the test goes on when it is back", async ({ bench, expect, skip }) => {
    needs({ skip }, "busybox");
    const first = bench.keep(await telnetd());
    const ask = async () => {
      first.stop();
      void sleep(500).then(async () => bench.keep(await telnetd({ port: first.port })));
    };
    const steps = ["IGNORE_STATES", "TRIGGER_STOP", "pull", "shell", "flapping", "flap"];
    const options = { user_inp: { pull: "Pull the plug" }, sleep_sockWait: 0.3 };
    const outcome = await bench.run({ triggers: { flap: ["COUNT"] }, test: steps, options }, first.target, {}, { ask });
    expect(outcome).toMatchObject({ exitCode: 0, counts: { flap: 1 }, warnings: [] });
  });

  test("IGNORE_STATES hangs up telnet, after the commands of its action", async ({ bench, expect }) => {
    const received = [];
    const target = await bench.shell(
      (line, socket, number) => received.push(`${number} ${line}`) && socket.write("\r\nbox# "),
    );
    const actions = { reboot: ["NOPRWAIT", "early", "IGNORE_STATES", "reboot"] };
    const options = { reconnectWaitMs: 0, noPromptWaitMs: 0 };
    expect(await bench.run({ actions, test: ["reboot", "shell"] }, target, options)).toMatchObject({
      exitCode: 0,
      warnings: [],
    });
    await expect.poll(() => received).toEqual(["1 early", "1 reboot"]);
  });

  test("a program that exits fails the test, unless that was announced", async ({ bench, expect }) => {
    const actions = { leave: ["quit"], again: ["IGNORE_STATES", "quit"] };
    const message = 'the program exited with status 3 while the test waited for a prompt ("box#") after "quit"';
    expect(await bench.run({ actions, test: ["leave"] })).toMatchObject({ exitCode: 1, message });
    expect((await bench.run({ actions, test: ["again", "shell", "check", "fw"] })).exitCode).toBe(0);
  });

  test("a short-lived program's last words are not lost", async ({ bench, expect }) => {
    const target = { type: "program", command: ["sh", "-c", "seq 3000; printf 'fw 1.0'"] };
    for (let i = 0; i < 5; i++) expect((await bench.run({ initconfig: [], test: ["fw"] }, target)).exitCode).toBe(0);
  });

  test("a program that takes no input is a timeout", async ({ bench, expect }) => {
    const target = { type: "program", command: ["sh", "-c", "stty raw -echo; printf 'box# '; sleep 100"] };
    const outcome = await bench.run({ actions: { paste: ["x".repeat(200_000)] }, test: ["paste"] }, target, impatient);
    expect(outcome.exitCode).toBe(2);
  });

  test("a program, and what it started, end with the test", async ({ bench, expect }) => {
    const target = { type: "program", command: ["sh", "-c", "trap '' HUP; setsid sleep 100 & echo pid $!; wait"] };
    const { values } = await bench.run(
      { patterns: { "pid (?P<pid>\\d+)": "pid" }, initconfig: [], test: ["pid"] },
      target,
    );
    const isRunning = () => existsSync(`/proc/${values.pid}`) && readFileSync(`/proc/${values.pid}/cmdline`).length > 0;
    expect(values.pid).toMatch(/^\d+$/);
    await expect.poll(isRunning).toBe(false);
  });

  test.for([
    [{ type: "program", command: ["no-such-program"] }, {}, /^cannot start no-such-program/],
    [{ type: "serial", path: "/dev/no-such-line" }, {}, /^cannot connect to serial \/dev\/no-such-line.*No such file/],
    [onTerminal, { secrets: { pin: { env: "NO_SUCH_VARIABLE" } } }, /^the variable NO_SUCH_VARIABLE is not set/],
  ])("%j with %j cannot start", async ([target, more, message], { bench, expect }) => {
    expect(await bench.run({ ...sections, ...more }, target)).toMatchObject({
      exitCode: 1,
      message: expect.stringMatching(message),
    });
  });

  test("a test for serial lines only earns a warning elsewhere", async ({ bench, expect }) => {
    const { warnings } = await bench.run({ ...sections, info: { "serial only": true } });
    expect(warnings).toEqual([expect.stringMatching(/"serial only"/)]);
  });
});
