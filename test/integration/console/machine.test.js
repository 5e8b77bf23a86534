import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe } from "vitest";
import { impatient, onLines, onTerminal, test } from "../../unit/console/support.js";

describe.concurrent("timing", () => {
  test("an awaited prompt needs no quiet time", async ({ bench, expect }) => {
    // One quiet time would outlast the watchdog.
    const sections = { initconfig: [], actions: { many: Array(20).fill("say hello") }, test: ["many"] };
    const { exitCode, sent } = await bench.run(sections, onTerminal, { quietMs: 3000, timeoutMs: 2500, retries: 0 });
    expect([exitCode, sent.length]).toEqual([0, 20]);
  });

  test("a prompt that is soon written over counts only if the quiet time is shorter", async ({ bench, expect }) => {
    const target = await bench.serve(async (socket) => {
      socket.write("box# ");
      await sleep(600);
      socket.write("fw 1.0\r\n");
    });
    const run = (quietMs) => bench.run({ initconfig: [], test: ["fw"] }, target, { quietMs });
    const [patient, hasty] = await Promise.all([run(2000), run(20)]);
    expect(patient.log).not.toMatch(/FOUND shell/);
    expect(hasty.log).toMatch(/FOUND shell/);
  });

  test("prompts that NOPRWAIT types over neither end an action nor fail a state", async ({ bench, expect }) => {
    const sections = { actions: { hasty: ["NOPRWAIT", "say a", "say b"] }, test: ["hasty", "check", "fw"] };
    expect((await bench.run(sections, onTerminal, { noPromptWaitMs: 400 })).exitCode).toBe(0);
  });

  test("a trigger's first prompt does not end the action that set it off", async ({ bench, expect }) => {
    const target = await bench.shell(async (line, socket) => {
      if (line === "second") await sleep(30);
      socket.write(
        { warn: "link flap\r\n", first: "\r\nbox# ", second: "second\r\nfw 1.0\r\nbox# " }[line] ?? "finished\r\nbox# ",
      );
    });
    const sections = { triggers: { flap: ["first", "second"] }, test: ["flapping", "idle", "flap", "fw", "finished"] };
    expect((await bench.run(sections, target, { quietMs: 500 })).exitCode).toBe(0);
  });

  test("bytes that come one at a time, cutting characters and colours, still match", async ({ bench, expect }) => {
    const target = await bench.shell(async (_, socket) => {
      for (const byte of Buffer.from("\r\n\x1b[1mcaf\x1b[0mé ✓\r\nbox# ")) {
        socket.write(Uint8Array.of(byte));
        await sleep(15);
      }
    });
    const sections = { markers: { "café ✓": "cafe" }, test: ["check", "cafe"] };
    expect((await bench.run(sections, target, { quietMs: 5 })).exitCode).toBe(0);
  });

  test("a character delay gets commands past a line that loses what comes too fast", async ({ bench, expect }) => {
    const target = await bench.serve((socket) => {
      let line = "";
      socket.write("box# ");
      socket.on("data", (bytes) => {
        line += bytes.subarray(0, 4);
        if (bytes.includes("\r")) socket.write(`\r\n${line === "show version\r" ? "fw 1.0" : "panic"}\r\nbox# `);
      });
    });
    const sections = { actions: { check: ["show version"] }, test: ["check", "fw"] };
    expect((await bench.run(sections, target, { characterDelayMs: 40 })).exitCode).toBe(0);
    expect((await bench.run(sections, target)).exitCode).toBe(1);
  });

  test("a sleep in a trigger holds up its own commands, and no matching", async ({ bench, expect }) => {
    const sections = { triggers: { flap: ["SLEEP_RANDOM", "say late"] }, test: ["flapping", "flap", "check", "fw"] };
    expect(await bench.run(sections)).toMatchObject({ exitCode: 0, sent: ["warn", "ver"] });
  });
});

describe.concurrent("sending", () => {
  test.for([
    ["tcp", false, "ver\ny\n"],
    ["tcp", true, "ver\r\ny\r\n"],
    ["telnet", true, "ver\ry\r"],
  ])("on %s with endr %s, one character gets no ending", async ([type, endr, bytes], { bench, expect }) => {
    let received = "";
    const target = await bench.serve((socket) => {
      socket.write("box# ");
      socket.on("data", (chunk) => {
        received += chunk;
        socket.write("\r\nbox# ");
      });
    }, type);
    await bench.run({ actions: { all: ["ver", "y", ""] }, test: ["all"] }, { ...target, endr }, { wakeMs: 10_000 });
    expect(received).toBe(bytes);
  });

  test("a large command goes in two halves", async ({ bench, expect }) => {
    const chunks = [];
    const target = await bench.serve((socket) => {
      socket.write("box# ");
      socket.on("data", (chunk) => chunks.push(`${chunk}`) && `${chunk}`.endsWith("\r") && socket.write("\r\nbox# "));
    });
    const sections = { actions: { long: ["0123456789", "012345678"] }, test: ["long"], options: { largeCommand: 9 } };
    await bench.run(sections, target);
    expect(chunks).toEqual(["0123", "456789\r", "012345678\r"]);
  });

  test("a silent serial line is woken, and one that greets is not", async ({ bench, expect }) => {
    const answer = (line, socket) => socket.write(`${line}\r\n${line && "fw 1.0\r\n"}box# `);
    const silent = await bench.serve((socket) => onLines(socket, (line) => answer(line, socket)), "tcp");
    const greeting = await bench.shell(answer, "tcp");
    expect(await bench.run({ test: ["check", "fw"] }, silent)).toMatchObject({ exitCode: 0, sent: ["", "ver"] });
    expect((await bench.run({ test: ["check", "fw"] }, greeting, { wakeMs: 5000 })).sent).toEqual(["ver"]);
  });

  test("a device that starts after our Enter gives one prompt, not two", async ({ bench, expect }) => {
    const target = await bench.serve((socket) => {
      onLines(socket, (line) => socket.write(line ? "ver\r\nfw 1.0\r\nbox# " : "\r\nbox# box# "));
    }, "tcp");
    expect((await bench.run({ test: ["check", "fw"] }, target)).exitCode).toBe(0);
  });

  test("modifiers in initconfig are obeyed", async ({ bench, expect }) => {
    const sections = { actions: { setUp: ["TIMECMD", "say a"] }, initconfig: ["shell", "setUp"], test: ["idle"] };
    const outcome = await bench.run(sections);
    expect(outcome).toMatchObject({ sent: ["say a", "say idle"], warnings: [] });
    expect(outcome.log).toMatch(/Command "say a" took \d/);
  });

  test("initconfig forgives a wrong state, and the test does not", async ({ bench, expect }) => {
    const steps = ["crash", "check", "fw"];
    expect((await bench.run({ initconfig: ["shell", ...steps], test: ["idle"] })).exitCode).toBe(0);
    expect((await bench.run({ test: steps })).message).toMatch(/found the state panic while waiting for the state fw/);
  });

  test("a question waits for its answer, with the watchdog paused", async ({ bench, expect }) => {
    const asked = [];
    const ask = (message) => sleep(2000).then(() => asked.push(message));
    const sections = { test: ["plug", "check", "fw"], options: { user_inp: { plug: "Plug it in" } } };
    expect((await bench.run(sections, onTerminal, impatient, { ask })).exitCode).toBe(0);
    expect(asked).toEqual(["Plug it in"]);
  });
});

describe.concurrent("states", () => {
  test("a state left over ends an endless test", async ({ bench, expect }) => {
    const outcome = await bench.run({ test: ["crash"], options: { infiniteTest: true } });
    expect(outcome.message).toMatch(/the state panic was seen/);
  });

  test("a prompt wait keeps the other states in order", async ({ bench, expect }) => {
    const actions = { both: ["warn", "ver", "say idle"] };
    expect((await bench.run({ actions, test: ["both", "flap", "fw"] })).exitCode).toBe(0);
    expect((await bench.run({ actions, test: ["both", "fw", "flap"] })).exitCode).toBe(1);
  });

  test("what arrives while states are ignored is dropped, even in the read that ends it", async ({ bench, expect }) => {
    const target = await bench.shell((_, socket) => socket.write("\r\npanic\r\nfw 1.0\r\nBooting\r\n"));
    const sections = { triggers: { boot: ["WATCH_STATES"] }, actions: { go: ["IGNORE_STATES", "go"] } };
    const serial = { ...target, type: "tcp" };
    expect((await bench.run({ ...sections, test: ["go", "boot"] }, serial)).exitCode).toBe(0);
    expect((await bench.run({ ...sections, test: ["go", "fw"] }, serial, impatient)).exitCode).toBe(2);
  });

  test("each command has the whole timeout", async ({ bench, expect }) => {
    const sections = { actions: { slow: Array(5).fill("nap 0.5") }, test: ["check", "fw", "slow"] };
    expect((await bench.run(sections, onTerminal, { timeoutMs: 2000, retries: 0 })).exitCode).toBe(0);
  });

  test("states that keep coming do not hold off the watchdog", async ({ bench, expect }) => {
    const target = await bench.serve(async (socket) => {
      for (let i = 0; i < 25; i++) await sleep(100, socket.write("link flap\r\n"));
      socket.write("fw 1.0\r\n");
    });
    const sections = { initconfig: [], triggers: { flap: ["NOTSTRICT"] }, test: ["fw"] };
    expect((await bench.run(sections, target, impatient)).exitCode).toBe(2);
  });
});

describe.concurrent("counts and loops", () => {
  test("count under the label or the action, and initconfig runs once", async ({ bench, expect }) => {
    const outcome = await bench.run({
      triggers: { flap: ["NOTSTRICT", "COUNT"] },
      actions: { twice: ["COUNT", "warn", "warn"] },
      initconfig: ["shell", "idle"],
      test: ["twice"],
      options: { infiniteTest: true, loops: 3 },
    });
    expect(outcome.counts).toEqual({ test_loop: 3, test_timeouts: 2, twice: 3, flap: 6 });
    expect(outcome.sent).toEqual(["say idle", ...Array(6).fill("warn")]);
    expect(outcome.log).toMatch(/COUNT FOR flap is 6/);
  });

  test("the watchdog's retries are refilled in each loop", async ({ bench, expect }) => {
    const target = await bench.shell((line, socket) => line === "" && socket.write("\r\nfw 1.0\r\nbox# "), "tcp");
    const run = (retries) => bench.run({ test: ["check", "fw"] }, target, { loops: 2, timeoutMs: 1000, retries });
    expect(await run(1)).toMatchObject({ exitCode: 0, sent: ["ver", "", "ver", ""] });
    expect((await run(0)).exitCode).toBe(2);
  });

  test("an endless test that never waits can be interrupted", async ({ bench, expect }) => {
    const running = bench.run(
      { test: ["RANDOM_START", "check"], options: { randomChance: 0 } },
      onTerminal,
      { loops: Infinity },
      { signal: AbortSignal.timeout(700) },
    );
    await expect(running).rejects.toThrow(/timeout/);
  });
});

// By itself, since it would hold up the timers of others.
describe("a flood", () => {
  test("of markers is counted, and the state after it found", async ({ bench, expect }) => {
    const target = await bench.shell((_, socket) =>
      socket.write(`${"link flap\nBooting\n".repeat(11_000)}fw 1.0\nbox# `),
    );
    const sections = { triggers: { flap: ["NOTSTRICT"], boot: ["NOTSTRICT", "COUNT"] }, test: ["check", "fw"] };
    expect(await bench.run(sections, target)).toMatchObject({ exitCode: 0, counts: { boot: 11_000 } });
    const unforgiven = await bench.run({ test: ["check", "flap", "boot"] }, target);
    expect(unforgiven.message).toMatch(/over 10000 states/);
  });
});

describe.concurrent("randomness", () => {
  const words = [..."abcdefghijkl"].map((letter) => `say ${letter}`);
  const sections = {
    actions: { some: ["RANDOM_START", ...words, "RANDOM_STOP"], all: [{ shuffle: words }], one: [{ choose: words }] },
    test: ["some", "SLEEP_RANDOM", "all", "one"],
    options: { sleep_min: "1ms", sleep_max: "200ms" },
  };
  const decisionsOf = ({ sent, log }) => [sent, /SLEEPING for \S+/.exec(log)[0]];

  test("the logged seed replays every decision, and another does not", async ({ bench, expect }) => {
    const first = await bench.run(sections);
    const [, seed] = /SEED: (\d+)/.exec(first.log);
    expect(decisionsOf(await bench.run(sections, onTerminal, { seed }))).toEqual(decisionsOf(first));
    expect((await bench.run(sections, onTerminal, { seed: `${seed}0` })).sent).not.toEqual(first.sent);
  });

  test("a seed means the same in every release", async ({ bench, expect }) => {
    const { sent } = await bench.run(sections, onTerminal, { seed: "7" });
    expect(sent.slice(-13, -1).toSorted()).toEqual(words);
    expect(sent.map((command) => command.at(-1)).join("")).toBe("bdfghilcfldgjkiehabc");
  });

  test("a command whose output is awaited may be skipped, and the failure names the seed", async ({
    bench,
    expect,
  }) => {
    const awaited = { test: ["RANDOM_START", "check", "RANDOM_STOP", "fw"], options: { randomChance: 0 } };
    const right = await bench.run(awaited, onTerminal, impatient);
    expect(right).toMatchObject({ exitCode: 2, sent: [] });
    expect(right.problem.notes).toContain(
      `the seed was ${right.seed}; --seed ${right.seed} replays its random decisions`,
    );
  });
});

describe.concurrent("values", () => {
  const patterns = { "^id (?P<id>.+)$": "id" };

  test("each awaited state brings its own capture, and other names stay as they are", async ({ bench, expect }) => {
    const actions = { list: ["say id 1", "say id 2"], use: ["${id}", "say $${id} ${HOME}"] };
    const { sent, log } = await bench.run({ patterns, actions, test: ["list", "id", "use", "id", "use"] });
    expect(sent.slice(2)).toEqual(["1", "say ${id} ${HOME}", "2", "say ${id} ${HOME}"]);
    expect(log).toContain("SENT '1\\r'");
  });

  test("a capture that has not happened fails the test", async ({ bench, expect }) => {
    const outcome = await bench.run({ patterns, actions: { use: ["say ${id}"] }, test: ["use"] });
    expect(outcome).toMatchObject({
      exitCode: 1,
      sent: [],
      message: "${id} is used before any pattern has captured it",
    });
  });

  test("the device's text reaches a LOCAL command as one word, never as code", async ({ bench, expect }) => {
    const text = `a  * $(touch ran) \`touch ran\`; touch ran '; touch ran; ' "; touch ran; "`;
    const target = await bench.shell((_, socket) => socket.write(`\r\nid ${text}\r\nbox# `));
    const forms = ["${id}", '"${id}"', '"$(printf %s ${id})"'].map((form) => `printf '%s\\n' ${form} >> out`);
    const actions = { keep: ["LOCAL", ...forms, `sh -c 'printf "%s\\n" "\${id}"' >> out`] };
    const outcome = await bench.run({ patterns, actions, test: ["check", "id", "keep", "check", "id"] }, target);
    expect(outcome).toMatchObject({ exitCode: 0, sent: ["ver", "ver"] });
    expect(readFileSync(bench.path("out"), "utf8")).toBe(`${text}\n`.repeat(4));
    expect(existsSync(bench.path("ran"))).toBe(false);
  });

  test("a LOCAL command that fails fails the test, and one that hangs is a timeout", async ({ bench, expect }) => {
    const run = (command) =>
      bench.run({ actions: { here: ["LOCAL", command] }, test: ["here"] }, onTerminal, impatient);
    const failing = await run("echo why; exit 7");
    expect(failing).toMatchObject({ exitCode: 1, message: "the LOCAL command exited with status 7" });
    expect((await run("false || true")).exitCode).toBe(0);
    expect(failing.log).toMatch(/LOCAL why/);
    expect(await run("sleep 100")).toMatchObject({ exitCode: 2, message: expect.stringMatching(/the LOCAL command/) });
  });

  test("LOCAL in a trigger runs its commands here", async ({ bench, expect }) => {
    const sections = { triggers: { flap: ["LOCAL", "sleep 0.3", "touch seen"] }, test: ["flapping", "flap"] };
    const outcome = await bench.run(sections);
    expect([outcome.sent, existsSync(bench.path("seen"))]).toEqual([["warn"], true]);
  });

  test("a captured secret is hidden from the line that brings it", async ({ bench, expect }) => {
    const target = await bench.shell((line, socket) => socket.write(`${line}\r\nid s3cr3t\r\nbox# `));
    const sections = { patterns, secrets: { id: { capture: true } }, actions: { use: ["use ${id}"] } };
    const outcome = await bench.run({ ...sections, test: ["check", "id", "use", "fw"] }, target);
    expect(outcome.sent).toEqual(["ver", "use ***"]);
    expect(JSON.stringify(outcome)).not.toContain("s3cr3t");
  });
});
