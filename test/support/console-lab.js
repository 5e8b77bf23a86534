// Real servers on loopback, each with console-device.sh behind it. Every one gives `{ flags, target, stop }`.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const device = fileURLToPath(new URL("console-device.sh", import.meta.url));

const packages = { busybox: "busybox-static", socat: "socat", ser2net: "ser2net", sshd: "openssh-server" };
const folders = [...process.env.PATH.split(":"), "/usr/sbin"];
const find = (program) => folders.map((folder) => join(folder, program)).find(existsSync);

function isInstalled(program) {
  if (!find(program)) return false;
  // Debian's other busybox package leaves telnetd out.
  return program !== "busybox" || execFileSync(find(program), ["--list"]).includes("telnetd");
}

/** Fails the test, or outside CI skips it, naming the Debian packages that it lacks. */
export function needs({ skip }, ...programs) {
  const missing = programs.filter((program) => !isInstalled(program)).map((program) => packages[program]);
  if (missing.length === 0) return;
  const message = `this test needs real servers: apt-get install ${missing.join(" ")}`;
  if (process.env.CI) throw new Error(message);
  console.error(message);
  skip(message);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

// Asks the kernel, since a trial connection would use up the device's greeting.
function isListening(port) {
  const address = `0100007F:${port.toString(16).toUpperCase().padStart(4, "0")} 00000000:0000 0A`;
  return readFileSync("/proc/net/tcp", "utf8").includes(address);
}

class Lab {
  directory = mkdtempSync(join(tmpdir(), "console-"));
  #children = [];

  path = (name) => join(this.directory, name);

  async start(program, args, isReady) {
    const child = spawn(find(program), args, { detached: true, stdio: ["ignore", "ignore", "pipe"] });
    let output = "";
    child.stderr.on("data", (chunk) => {
      output += chunk;
    });
    this.#children.push(child);
    for (let tries = 0; !isReady(); tries++) {
      if (child.exitCode !== null || tries > 1000) {
        this.stop();
        throw new Error(`${program} did not start: ${output}`);
      }
      await sleep(20);
    }
  }

  stop = () => {
    for (const child of this.#children.splice(0)) {
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, "SIGKILL");
    }
    rmSync(this.directory, { recursive: true, force: true });
  };
}

const host = "127.0.0.1";

/** With `noDelay`, behind a socket that sends small writes at once. */
export async function telnetd({ program = device, port, noDelay } = {}) {
  const lab = new Lab();
  port ??= await freePort();
  const common = ["-K", "-f", "/dev/null", "-l", program];
  const listen = `TCP-LISTEN:${port},bind=${host},reuseaddr,fork,nodelay`;
  const isReady = () => isListening(port);
  if (noDelay) await lab.start("socat", [listen, `EXEC:busybox telnetd -i ${common.join(" ")},nofork`], isReady);
  else await lab.start("busybox", ["telnetd", "-F", "-b", `${host}:${port}`, ...common], isReady);
  const flags = ["--telnet", "--server", host, "--port", `${port}`];
  return { port, flags, target: { type: "telnet", host, port }, stop: lab.stop };
}

async function startSerialDevice(lab, program) {
  const path = lab.path("tty");
  const ends = [`PTY,link=${path},rawer`, `EXEC:${program},pty,setsid,ctty,stderr,sane`];
  await lab.start("socat", ends, () => existsSync(path));
  return path;
}

export async function serialDevice({ program = device } = {}) {
  const lab = new Lab();
  const path = await startSerialDevice(lab, program);
  return { flags: ["--serial", path], target: { type: "serial", path }, stop: lab.stop };
}

export async function ser2net({ program = device, accepter = "tcp" } = {}) {
  const lab = new Lab();
  const [path, port] = [await startSerialDevice(lab, program), await freePort()];
  const config = lab.path("ser2net.yaml");
  const connector = `serialdev,${path},115200n81,local`;
  writeFileSync(config, `connection: &a\n  accepter: ${accepter},${host},${port}\n  connector: ${connector}\n`);
  await lab.start("ser2net", ["-d", "-u", "-c", config], () => isListening(port));
  return { port, flags: ["--server", host, "--port", `${port}`], target: { type: "tcp", host, port }, stop: lab.stop };
}

export async function sshd({ program = device } = {}) {
  const lab = new Lab();
  const port = await freePort();
  const keys = { host: "ed25519", "host-ecdsa": "ecdsa", client: "ed25519", stranger: "ed25519" };
  for (const [name, type] of Object.entries(keys)) {
    execFileSync("ssh-keygen", ["-q", "-t", type, "-N", "", "-f", lab.path(name)]);
  }
  const settings = [
    `ListenAddress ${host}:${port}`,
    `HostKey ${lab.path("host")}`,
    `HostKey ${lab.path("host-ecdsa")}`,
    `AuthorizedKeysFile ${lab.path("client.pub")}`,
    `ForceCommand ${program}`,
    ...["PidFile none", "StrictModes no", "UsePAM no", "PasswordAuthentication no", "KbdInteractiveAuthentication no"],
  ];
  writeFileSync(lab.path("config"), `${settings.join("\n")}\n`);
  const publicKey = (name) =>
    readFileSync(lab.path(`${name}.pub`), "utf8")
      .split(" ", 2)
      .join(" ");
  const [identity, knownHosts] = [lab.path("client"), lab.path("known_hosts")];
  writeFileSync(knownHosts, `[${host}]:${port} ${publicKey("host")}\n`);
  const { username: user, uid } = userInfo();
  if (uid === 0) mkdirSync("/run/sshd", { recursive: true });
  await lab.start("sshd", ["-D", "-e", "-f", lab.path("config")], () => isListening(port));
  return {
    port,
    publicKey,
    path: lab.path,
    flags: ["--ssh", `${user}@${host}:${port}`, "--identity", identity, "--known-hosts", knownHosts],
    target: { type: "ssh", host, port, user, identity, knownHosts },
    stop: lab.stop,
  };
}
