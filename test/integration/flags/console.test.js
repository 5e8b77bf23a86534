import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import ssh2 from "ssh2";
import { describe } from "vitest";
import { test } from "../../support/cli.js";
import { dialogueText } from "../../support/console-dialogues.js";
import { device, needs, serialDevice } from "../../support/console-lab.js";

const run = (project, sections, flags, env) =>
  project.write({ "box.yml": dialogueText(sections) }).run(`console box.yml ${flags}`, { env });
const checks = { test: ["check", "fw"] };

async function portOf(server, onTestFinished) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

describe.concurrent("the flags of console", () => {
  test("--loops repeats the test, and --log moves its log", async ({ project, expect }) => {
    await run(project, checks, `--loops 3 --log my.log -- ${device}`);
    expect(project.read("my.log").match(/SENT 'ver/g)).toHaveLength(3);
    expect(project.has("box_testresults.log")).toBe(false);
  });

  test("--endr, --quiet-time and --char-delay shape what is typed", async ({ project, expect, onTestFinished }) => {
    const heard = { text: "" };
    const server = createServer((socket) => {
      const promptedAt = performance.now();
      socket.on("error", () => {}).write("box# ");
      socket.on("data", (chunk) => {
        heard.text += chunk;
        heard.afterMs ??= heard.text.includes("ver") ? performance.now() - promptedAt : undefined;
        if (/ver\r?\n$/.test(heard.text)) socket.write("\r\nfw 1.0\r\nbox# \r\n");
      });
    });
    const port = await portOf(server, onTestFinished);
    const flags = `--server 127.0.0.1 --port ${port} --endr --quiet-time 800ms --char-delay 400ms`;
    const { code, output } = await run(project, checks, flags);
    expect(code, output).toBe(0);
    expect(heard.text).toMatch(/ver\r\n$/);
    // Neither pause is this long by itself.
    expect(heard.afterMs).toBeGreaterThan(1500);
  });

  test("--baud sets the line's speed", async ({ project, expect, skip, onTestFinished }) => {
    needs({ skip }, "socat");
    const { target, stop } = await serialDevice();
    onTestFinished(stop);
    const actions = { look: ["LOCAL", `stty -F ${target.path} speed > speed`] };
    const { output } = await run(project, { actions, test: ["look"] }, `--serial ${target.path} --baud 2400`);
    expect(project.read("speed"), output).toBe("2400\n");
  });

  test("--host-key and --password-env log in over SSH", async ({ project, expect, onTestFinished }) => {
    const key = ssh2.utils.generateKeyPairSync("ecdsa", { bits: 256 }).private;
    const server = new ssh2.Server({ hostKeys: [key] }, (client) => {
      client.on("error", () => {});
      client.on("authentication", (login) => (login.password === "hunter2" ? login.accept() : login.reject()));
      client.on("session", (accept) =>
        accept()
          .on("pty", (allow) => allow())
          .on("shell", (open) => open().write("box# ")),
      );
    });
    const hash = createHash("sha256").update(ssh2.utils.parseKey(key).getPublicSSH()).digest("base64");
    const flags = `--ssh u@127.0.0.1:${await portOf(server, onTestFinished)} --host-key SHA256:${hash.replace(/=+$/, "")}`;
    const env = { PASSWORD: "hunter2", HOME: project.directory, SSH_AUTH_SOCK: undefined };
    const { code, output } = await run(
      project,
      { initconfig: [], test: ["shell"] },
      `${flags} --password-env PASSWORD`,
      env,
    );
    expect(code, output).toBe(0);
  });
});
