// For the tests of processes and clusters: scratch folders, stand-in programs, and a harness that can be killed.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, onTestFinished, vi } from "vitest";

const root = fileURLToPath(new URL("../../", import.meta.url));

export const eventually = (check, timeout = 20_000) => vi.waitFor(check, { timeout, interval: 20 });

export function scratch() {
  const directory = mkdtempSync(join(tmpdir(), "scratch-"));
  onTestFinished(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  return directory;
}

export function writeScript(file, body) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return file;
}

function readOrEmpty(file) {
  try {
    return readFileSync(file, "utf8");
  } catch {
    return "";
  }
}

export const linesOf = (file) => readOrEmpty(file).split("\n").filter(Boolean);

export const isAlive = (pid) => /\) [^Z]/.test(readOrEmpty(`/proc/${pid}/stat`));

/** The living processes that have this variable in their environment. */
export function processesWith(name, value) {
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && readOrEmpty(`/proc/${pid}/environ`).split("\0").includes(`${name}=${value}`))
    .map((pid) => ({ pid: Number(pid), name: readOrEmpty(`/proc/${pid}/comm`).trim() }));
}

/** A script with five processes that are each hard to kill in another way. They append their ids to `file`. */
export function stubbornTree(file) {
  const sleeper = `sh -c 'echo $$ >> ${file}; exec sleep 300'`;
  return [
    "trap '' TERM",
    `${sleeper} &`,
    `(setsid ${sleeper} &)`,
    `env -i setsid ${sleeper} &`,
    `(env -i ${sleeper} &)`,
    `echo $$ >> ${file}`,
    "wait",
  ].join("\n");
}

export async function pidsOfTree(file) {
  await vi.waitUntil(() => linesOf(file).length === 5, { timeout: 20_000, interval: 20 });
  return linesOf(file).map(Number);
}

/** Bundles source modules, since plain Node cannot load them. The result runs code that sees their exports as `api`. */
export function useHarness(...modules) {
  let directory;
  beforeAll(async () => {
    const { build } = await import("tsdown");
    // Under node_modules, where the bundle finds the libraries.
    mkdirSync(join(root, "node_modules/.cache"), { recursive: true });
    directory = mkdtempSync(join(root, "node_modules/.cache/harness-"));
    const entry = join(directory, "api.js");
    writeFileSync(entry, modules.map((name) => `export * from ${JSON.stringify(join(root, name))};`).join("\n"));
    await build({ config: false, cwd: root, entry, outDir: join(directory, "out"), dts: false, logLevel: "error" });
  });
  afterAll(() => rmSync(directory, { recursive: true, force: true }));

  const commandFor = (code) => {
    const source = `import * as api from ${JSON.stringify(join(directory, "out/api.mjs"))};\n${code}`;
    return [process.execPath, "--input-type=module", "-e", source];
  };
  const startHarness = (code, env = {}) => {
    const temporary = scratch();
    const [node, ...args] = commandFor(code);
    const child = spawn(node, args, {
      env: { ...process.env, TMPDIR: temporary, ...env },
      stdio: ["ignore", "pipe", "inherit"],
      detached: true,
    });
    onTestFinished(() => child.kill("SIGKILL"));
    const exited = once(child, "exit");
    const firstOutput = once(child.stdout.setEncoding("utf8"), "data").then(([text]) => text);
    return { child, temporary, exited, firstOutput };
  };
  return Object.assign(startHarness, { commandFor });
}
