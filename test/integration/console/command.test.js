// `seatrial console` as users run it.
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { XMLParser } from "fast-xml-parser";
import { describe } from "vitest";
import { test } from "../../support/cli.js";
import { dialogueText } from "../../support/console-dialogues.js";
import { device, freePort, needs, ser2net, serialDevice, sshd, telnetd } from "../../support/console-lab.js";

const everywhere = dialogueText({
  markers: { "fw 1.0 café": "cafe" },
  patterns: { "^serial (?P<serial>\\w+)$": "serial" },
  secrets: { password: { env: "BOX_PASSWORD" } },
  triggers: { boot: ["WATCH_STATES", "TRIGGER_START"], login: ["admin"], password: ["${password}"] },
  actions: {
    look: ["colour", "say serial X42"],
    use: ["say ${password} ${serial} finished"],
    leave: ["logout"],
  },
  test: ["look", "fw", "cafe", "serial", "leave", "login", "password", "use", "finished"],
});
const env = { BOX_PASSWORD: "hunter2" };
const jsonLines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

describe.concurrent("seatrial console", () => {
  test.for([
    ["telnetd", telnetd, ["busybox"]],
    ["ser2net", ser2net, ["socat", "ser2net"]],
    ["ser2net speaking telnet", () => ser2net({ accepter: "telnet(rfc2217),tcp" }), ["socat", "ser2net"]],
    ["a serial device", serialDevice, ["socat"]],
    ["sshd", sshd, ["sshd"]],
    ["a local program", () => ({ flags: ["--", device], stop() {} }), []],
  ])("one file runs on %s", async ([, start, programs], { project, expect, skip, onTestFinished }) => {
    needs({ skip }, ...programs);
    const { flags, stop } = await start();
    onTestFinished(stop);
    const { code, output } = await project
      .write({ "box.yml": everywhere })
      .run(["console", "box.yml", ...flags], { env });
    expect(code, output).toBe(0);
    expect(project.read("box_testresults.log")).toContain("DEV '*** X42 finished\\r\\n'");
  });

  test("a failure is in the log, JUnit, the record and the asciicast, and no secret is", async ({
    project,
    expect,
  }) => {
    project.write({ "box.yml": everywhere.replace('"use","finished"]', '"use","boot"]') });
    const flags = "--char-delay 30ms --quiet-time 10ms --seed 5 --report xml --record run --asciicast box.cast";
    const { code, output } = await project.run(`console box.yml ${flags} -- ${device}`, { env });
    const files = ["box_testresults.log", "kuttl-report.xml", "run/events.jsonl", "box.cast"].map(project.read);
    const [log, xml, record, cast] = files;
    expect(code).toBe(1);
    expect(output).toMatch(/box\.yml:7: found the state finished while waiting for the state boot \("Booting"\)/);
    expect(log).toMatch(/^box\n\n.*box\.yml\n\nversion - 2, latest\n.*\nMARKERS:\n.*\nTEST START:\n/s);
    expect(log).toMatch(/^REPEAT WITH: seatrial console box\.yml .* --seed 5 -- \S+device\.sh$/m);
    expect(log).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6} - \+\+\+> GOT RESULT: failed\n.* RETURNING: 1\n$/m);

    const { testsuites } = new XMLParser({ ignoreAttributes: false }).parse(xml);
    const cases = [testsuites.testsuite.testsuite ?? testsuites.testsuite].flat().flatMap(({ testcase }) => testcase);
    expect(cases.map((one) => [one["@_name"], "failure" in one])).toEqual([
      ["step connect", false],
      ["step initconfig", false],
      ["step test", true],
    ]);
    const intervals = jsonLines(record).filter(({ type }) => type === "interval");
    expect(intervals).toContainEqual(
      expect.objectContaining({ lane: "console", message: "action look", level: "info" }),
    );
    expect(intervals.at(-1).level).toBe("error");

    const [header, ...events] = jsonLines(cast);
    const shown = events.flatMap(([, kind, text]) => (kind === "o" ? text : [])).join("");
    expect(header).toMatchObject({ version: 2, title: "box" });
    expect(shown).toContain("\x1b[1;32mfw\x1b[0m 1.0 café\r\n");
    expect(events.map(([time]) => time)).toEqual(events.map(([time]) => time).toSorted((a, b) => a - b));
    for (const text of [output, shown, ...files]) expect(text).not.toMatch(/hunt|ter2/);
  });

  test.for([
    ["console", 2, /missing required argument/],
    ["console box.yml --port 70000", 2, /a port from 1 to 65535/],
    ["console box.yml --telnet --serial /dev/null", 2, /--telnet and --serial name different devices/],
    ["console box.yml --baud 9600 -- sh", 2, /--baud does not apply/],
    ["console box.yml --pod db", 2, /either a command after --, or --attach/],
    ["console box.yml bad.yml", 2, /one dialogue runs at a time/],
    ["console absent.yml -- touch started", 1, /absent\.yml: cannot read the file/],
    ["console bad.yml -- touch started", 1, /bad\.yml:7: "fww" is not/],
  ])("%s exits %i", async ([args, code, message], { project, expect }) => {
    project.write({ "box.yml": everywhere, "bad.yml": dialogueText({ test: ["fww"] }) });
    expect(await project.run(args)).toMatchObject({ code, stderr: expect.stringMatching(message) });
    expect(project.has("started")).toBe(false);
  });

  test("the flag's port beats the file's, and its name names the log", async ({ project, expect }) => {
    const [port, other] = [await freePort(), await freePort()];
    project.write({ "box.yml": dialogueText({ test: ["fw"], options: { port: other, name: "other" } }) });
    expect((await project.run("console box.yml --server 127.0.0.1")).output).toContain(`127.0.0.1:${other}:`);
    expect((await project.run(`console box.yml --server 127.0.0.1 --port ${port}`)).code).toBe(1);
    expect(project.read("other_testresults.log")).toContain(`127.0.0.1:${port}: the connection was refused`);
  });

  test.for(["", " --strict", " --strict=false"])(
    "a panic in the last action fails with '%s'",
    async (flag, { project, expect }) => {
      project.write({ "box.yml": dialogueText({ test: ["crash"], options: { strict: false } }) });
      const { code, output } = await project.run(`console box.yml${flag} -- ${device}`);
      expect([code, output]).toEqual([1, expect.stringContaining("the state panic was seen")]);
    },
  );

  test("a timeout exits 2, and a question with no keyboard 1", async ({ project, expect }) => {
    project.write({ "box.yml": dialogueText({ test: ["plug"], options: { user_inp: { plug: "Plug it in" } } }) });
    expect((await project.run("console box.yml --timeout 100ms -- sleep 30")).code).toBe(2);
    expect(await project.run(`console box.yml -- ${device}`)).toMatchObject({
      code: 1,
      output: expect.stringMatching(/standard input is closed/),
    });
  });

  test("an endless test ends at an interrupt, with its counts", async ({ project, expect }) => {
    project.write({ "box.yml": dialogueText({ test: ["check", "fw"], options: { infiniteTest: true } }) });
    const { child, output, finished } = project.start(`console box.yml -- ${device}`);
    await expect.poll(output).toMatch(/GOT TO LOOP\.+ 5\n/);
    child.kill("SIGINT");
    expect((await finished).code).toBe(130);
    expect(project.read("box_testresults.log")).toMatch(/COUNT FOR test_loop is \d+\n.*\n.*GOT RESULT: interrupted\n$/);
  });

  const examples = fileURLToPath(new URL("../../../examples/console/", import.meta.url));

  test.for(readdirSync(examples).filter((name) => name.endsWith(".yaml")))(
    "the example %s passes",
    async (name, { project, expect }) => {
      const { code, output } = await project.run(["console", examples + name]);
      expect(code, output).toBe(0);
      expect(output).not.toMatch(/warning/i);
    },
  );

  test("the example in code passes", async ({ project, expect }) => {
    const result = await project.run([], { program: `${examples}router.mjs` });
    expect(result).toMatchObject({ code: 0, output: "RouterWare 4 passed\n" });
  });
});
