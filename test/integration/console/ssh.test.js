import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import ssh2 from "ssh2";
import { describe } from "vitest";
import { needs, sshd } from "../../support/console-lab.js";
import { test } from "../../unit/console/support.js";

const sections = { test: ["check", "fw"] };
const fingerprintOf = (file) => /SHA256:\S+/.exec(execFileSync("ssh-keygen", ["-lf", file]))[0];

describe.concurrent("SSH", () => {
  test.for([
    ["a second type of key", (at, key) => `${at} ${key("host-ecdsa")}`, undefined],
    ["a wildcard, with CRLF", (_, key) => `# note\r\nother,[127.0.0.?]:* ${key("host")}\r`, undefined],
    ["no entry", () => "", /its host key, SHA256:\S+, is not known/],
    ["an entry for another port", (_, key) => `127.0.0.1 ${key("host")}`, /is not known/],
    ["a negated entry", (at, key) => `*,!${at} ${key("host")}`, /is not known/],
    ["another key", (at, key) => `${at} ${key("stranger")}`, /is not the one in/],
    ["a revoked key", (at, key) => `${at} ${key("host")}\n@revoked * ${key("host")}`, /is revoked/],
  ])("known hosts with %s", async ([, entries, refusal], { bench, expect, skip }) => {
    needs({ skip }, "sshd");
    const { target, publicKey, port } = bench.keep(await sshd());
    writeFileSync(target.knownHosts, `${entries(`[127.0.0.1]:${port}`, publicKey)}\n`);
    const refused = { exitCode: 1, sent: [], message: expect.stringMatching(refusal ?? "") };
    expect(await bench.run(sections, target)).toMatchObject(refusal ? refused : { exitCode: 0 });
  });

  test("hashed hosts, a fingerprint, and a wrong key of our own", async ({ bench, expect, skip }) => {
    needs({ skip }, "sshd");
    const { target, path } = bench.keep(await sshd());
    execFileSync("ssh-keygen", ["-H", "-f", target.knownHosts], { stdio: "ignore" });
    const run = (changes) => bench.run(sections, { ...target, ...changes });
    expect((await run({})).exitCode).toBe(0);
    expect((await run({ knownHosts: undefined, hostKey: fingerprintOf(path("host.pub")) })).exitCode).toBe(0);
    expect((await run({ hostKey: fingerprintOf(path("stranger.pub")) })).message).toMatch(/its host key is \S+, not/);
    expect((await run({ identity: path("stranger") })).message).toMatch(/accepts none of the keys or passwords/);
    expect((await run({ identity: path("client.pub") })).message).toMatch(/it is a public key/);
  });

  test("a session that ends in a reboot is opened again", async ({ bench, expect, skip }) => {
    needs({ skip }, "sshd");
    const rebooting = { actions: { reboot: ["IGNORE_STATES", "quit"] }, test: ["reboot", "shell", "check", "fw"] };
    expect((await bench.run(rebooting, bench.keep(await sshd()).target)).exitCode).toBe(0);
  });

  test("the status of a command that ends as it starts is told", async ({ bench, expect, skip }) => {
    needs({ skip }, "sshd");
    execFileSync("ssh-keygen", ["-q", "-t", "ecdsa", "-N", "", "-f", bench.path("key")]);
    const server = new ssh2.Server({ hostKeys: [readFileSync(bench.path("key"))] }, (client) => {
      client.on("error", () => {}).on("authentication", (login) => login.accept());
      client.on("session", (accept) =>
        accept()
          .on("pty", (allow) => allow())
          .on("exec", (open) => {
            // The answer and the status leave in one packet, as they may from any server.
            client._sock.cork();
            const stream = open();
            stream.exit(127);
            stream.end();
            process.nextTick(() => client._sock.uncork());
          }),
      );
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    bench.keep({ stop: () => server.close() });
    const hostKey = fingerprintOf(bench.path("key"));
    const identity = bench.path("key");
    const target = {
      type: "ssh",
      host: "127.0.0.1",
      port: server.address().port,
      hostKey,
      identity,
      command: ["nope"],
    };
    const { message } = await bench.run({ initconfig: [], test: ["shell"] }, target);
    expect(message).toContain("the remote command exited with status 127");
  });

  // sshd takes only the passwords of the machine's own accounts.
  test.for(["password", "keyboard-interactive"])("a password, by %s", async (method, { bench, expect, skip }) => {
    needs({ skip }, "sshd");
    execFileSync("ssh-keygen", ["-q", "-t", "ecdsa", "-N", "", "-f", bench.path("key")]);
    const server = new ssh2.Server({ hostKeys: [readFileSync(bench.path("key"))] }, (client) => {
      client.on("error", () => {});
      client.on("authentication", (login) => {
        const judge = (password) => (password === "hunter2" ? login.accept() : login.reject());
        if (login.method !== method) login.reject([method]);
        else if (method === "password") judge(login.password);
        else login.prompt("Password: ", ([answer]) => judge(answer));
      });
      client.on("session", (accept) =>
        accept()
          .on("pty", (allow) => allow())
          .on("shell", (open) => open().write("hunter2 box# ")),
      );
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    bench.keep({ stop: () => server.close() });
    Object.assign(process.env, { RIGHT_PASSWORD: "hunter2", WRONG_PASSWORD: "hunter3" });
    const target = {
      type: "ssh",
      host: "127.0.0.1",
      port: server.address().port,
      hostKey: fingerprintOf(bench.path("key")),
    };
    const run = (passwordEnv) => bench.run({ initconfig: [], test: ["shell"] }, { ...target, passwordEnv });
    expect(await run("RIGHT_PASSWORD")).toMatchObject({ exitCode: 0, log: expect.stringContaining("DEV '*** box# '") });
    expect((await run("WRONG_PASSWORD")).message).toMatch(/accepts none/);
  });
});
