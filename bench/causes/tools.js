// Runs the operator's suite with each tool. A run gives its exit code and output.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, cpSync, existsSync, mkdirSync, openSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { load } from "js-yaml";
import { scratch } from "../support.js";
import { installCrd, kubectl } from "./cluster.js";
import { fixture } from "./operator.js";

function start(program, args, cwd, log) {
  const file = openSync(log, "w");
  const child = spawn(program, args, { cwd, stdio: ["ignore", file, file] });
  closeSync(file);
  const ended = once(child, "close").then(([code]) => ({ code, output: readFileSync(log, "utf8") }));
  return { child, ended };
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function servingCertificate() {
  const folder = join(scratch, "certificate");
  if (!existsSync(folder)) {
    mkdirSync(folder);
    const request = `req -x509 -newkey rsa:2048 -nodes -days 1 -keyout tls.key -out tls.crt -subj /CN=webhook
      -addext subjectAltName=IP:127.0.0.1`;
    execFileSync("openssl", request.split(/\s+/), { cwd: folder, stdio: "pipe" });
  }
  return folder;
}

function webhooksAt(folder, port) {
  const configuration = load(readFileSync(join(folder, "config/webhook/manifests.yaml"), "utf8"));
  const caBundle = readFileSync(join(servingCertificate(), "tls.crt"), "base64");
  for (const webhook of configuration.webhooks)
    webhook.clientConfig = { url: `https://127.0.0.1:${port}${webhook.clientConfig.service.path}`, caBundle };
  return JSON.stringify(configuration);
}

/** Starts the operator as `make install run` would, as the administrator, and runs a peer beside it. */
async function besideOperator(program, args, { folder, saveAs }) {
  installCrd(folder);
  const port = await freePort();
  const flags = [
    "--health-probe-bind-address=0",
    "--webhook-host=127.0.0.1",
    `--webhook-port=${port}`,
    `--webhook-cert-path=${servingCertificate()}`,
  ];
  const log = `${saveAs}.operator.txt`;
  const operator = start(join(folder, "bin/manager"), flags, folder, log);
  const webhooks = webhooksAt(folder, port);
  try {
    const deadline = Date.now() + 60_000;
    while (operator.child.exitCode === null && !readFileSync(log, "utf8").includes("Starting workers")) {
      if (Date.now() > deadline) throw new Error(`the operator did not start: see ${log}`);
      await sleep(50);
    }
    kubectl(["apply", "-f", "-"], webhooks);
    const result = await start(program, args, scratch, `${saveAs}.txt`).ended;
    return { ...result, operatorLog: readFileSync(log, "utf8") };
  } finally {
    operator.child.kill("SIGKILL");
    await operator.ended;
    kubectl(["delete", "--ignore-not-found", "-f", "-"], webhooks);
  }
}

const suite = join(fixture, "test/e2e");

export function seatrial(bin, seconds) {
  return ({ folder, saveAs }) => {
    const record = `${saveAs}.record`;
    rmSync(record, { recursive: true, force: true });
    const args = [bin, "test", `--timeout=${seconds}`, "--skip-delete", "--no-history", "--record", record];
    return start(process.execPath, args, folder, `${saveAs}.txt`).ended;
  };
}

export function kuttl(bin, seconds) {
  return (run) => besideOperator(bin, ["test", suite, `--timeout=${seconds}`, "--skip-delete"], run);
}

export function chainsaw(bin, seconds) {
  const migrated = join(scratch, "migrated");
  cpSync(suite, migrated, { recursive: true });
  // It exits with 0 even where it could not convert a case.
  const { stderr, error } = spawnSync(bin, ["migrate", "kuttl", "tests", "--save", "--cleanup", migrated]);
  if (error || stderr.includes("ERROR")) throw new Error(`Chainsaw cannot convert the suite: ${error ?? stderr}`);
  const timeouts = ["apply", "assert", "delete", "error", "exec"].map((name) => `--${name}-timeout=${seconds}s`);
  const args = ["test", migrated, ...timeouts, "--parallel=8", "--skip-delete", "--no-color"];
  return (run) => besideOperator(bin, args, run);
}
