// A secret is in nothing that a dialogue writes.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe } from "vitest";
import { test as cliTest } from "../../support/cli.js";
import { dialogueText } from "../../support/console-dialogues.js";
import { device } from "../../support/console-lab.js";
import { onTerminal, test } from "../../unit/console/support.js";

/** Gives the outcome, and as `written` all that the run wrote anywhere. */
async function run(bench, sections, target = onTerminal, more = {}) {
  const files = { log: bench.path("log"), asciicast: bench.path("cast") };
  const told = [];
  const tell = (what) => told.push(what);
  const observer = { onText: tell, onLog: tell, onSpan: tell, ...more };
  const outcome = await bench.run(sections, target, {}, { files, observer });
  const texts = Object.values(files).map((file) => readFileSync(file, "utf8"));
  // The folder's random name could hold a piece of a secret.
  const written = [...texts, JSON.stringify([told, outcome.problem])].join("\n").replaceAll(bench.directory, "");
  return { ...outcome, file: texts[0], written };
}

const slowly = (bench, pieces, pauseMs = 250) =>
  bench.shell(async (_, socket) => {
    for (const piece of pieces) await sleep(pauseMs, socket.write(piece));
  });

describe.concurrent("a secret", () => {
  const captured = { patterns: { "^key (?P<key>\\S+)": "key" }, secrets: { key: { capture: true } } };

  test.for([
    ["shown before the line that it is captured from", ["\r\nmade QQZZJJXX\r\n", "key QQZZJJXX\r\nbox# "], 250],
    ["captured from several reads", ["\r\nkey QQ", "ZZ+", "JJXX\r\nbox# "], 250],
    ["captured from very slow reads", ["\r\nkey QQZZ", "JJXX\r\nbox# "], 1300],
  ])("%s is hidden, and the run is told of it", async ([, pieces, pauseMs], { bench, expect }) => {
    const told = [];
    const target = await slowly(bench, pieces, pauseMs);
    const onSecret = (secret) => told.push(secret);
    const { exitCode, written } = await run(bench, { ...captured, test: ["check", "key"] }, target, { onSecret });
    expect([exitCode, written]).toEqual([0, expect.stringContaining("key ***")]);
    expect(written).not.toMatch(/QQ|ZZ|JJ|XX/);
    expect(told.at(-1)).toMatch(/^QQZZ\+?JJXX$/);
  });

  test("that only the run knows is hidden across reads", async ({ bench, expect }) => {
    const target = await slowly(bench, ["\r\nis QQ", "ZZJJ", "XX now\r\nbox# "]);
    const hide = (text) => text.replaceAll("QQZZJJXX", "***");
    const { written } = await run(bench, { test: ["check"] }, target, { hide });
    expect(written).toContain("is ***");
    expect(written).not.toMatch(/QQ|ZZ|JJ|XX/);
  });

  test.for([
    ["by a trigger", { triggers: { login: ["admin"], password: ["hunter2"] }, test: ["leave", "login", "password"] }],
    [
      "by an action, with no marker for the prompt",
      {
        markers: { "login:": undefined, "Password:": undefined },
        actions: { leave: ["NOPRWAIT", "logout", "admin", "hunter2"] },
        test: ["leave", "check", "fw"],
      },
    ],
  ])("typed at a password prompt %s is hidden undeclared", async ([, sections], { bench, expect }) => {
    const { exitCode, written, file } = await run(bench, { actions: { leave: ["logout"] }, ...sections });
    expect([exitCode, written]).toEqual([0, expect.stringContaining("SENT 'admin")]);
    expect(written).not.toContain("hunter2");
    expect(file).toMatch(/\nTEST START:\n *\n\d{4}-/);
  });

  test("is hidden in a LOCAL command's output, coloured or wrapped", async ({ bench, expect }) => {
    const commands = ["printf 'QQ\\033[1mZZJJXX\\n'", "printf %s ${token} | base64 -w 4"];
    const sections = { values: { token: "QQZZJJXX" }, actions: { go: ["LOCAL", ...commands] }, test: ["go"] };
    const { written } = await run(bench, sections);
    const output = written.match(/(?<=\+\+\+> LOCAL )[^\n"]*$/gm);
    expect(output).toEqual(["******", "***", "***", "***"]);
  });

  cliTest("of three characters is in no output of a failing run", async ({ project, expect }) => {
    const secret = "Q&Z";
    const forms = [secret, btoa(secret), encodeURIComponent(secret)];
    const sections = {
      secrets: { pin: { env: "PIN" } },
      actions: { tell: ["say ${pin}", `say ${forms[1]} ${forms[2]} panic`] },
      test: ["tell", "fw"],
    };
    const args = `console box.yml --report xml --record run --asciicast box.cast -- ${device} ${secret}`;
    const { code, output } = await project
      .write({ "box.yml": dialogueText(sections) })
      .run(args, { env: { PIN: secret } });
    expect([code, output]).toEqual([1, expect.stringContaining("seen in: *** *** panic")]);
    const files = ["box_testresults.log", "kuttl-report.xml", "run/events.jsonl", "box.cast"].map(project.read);
    for (const text of [output, ...files]) for (const form of [...forms, "Q&amp;Z"]) expect(text).not.toContain(form);
  });
});
