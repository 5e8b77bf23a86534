// Builds a copy of the Go operator with a bug in it.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { here } from "../support.js";

export const fixture = here("../test/fixtures/go-operator");

const builds = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "seatrial-bench", "go-operator");

// Linking without debug information is much quicker, and stack traces do not need it.
export const goEnv = { GOFLAGS: `${process.env.GOFLAGS ?? ""} -buildvcs=false -ldflags=-w` };

export function sourcesWith({ name, edits }) {
  const files = new Map(
    readdirSync(fixture, { recursive: true })
      .filter((path) => !/^(bin\b|kubeconfig$|\.seatrial\b)/.test(path) && statSync(join(fixture, path)).isFile())
      .sort()
      .map((path) => [path, readFileSync(join(fixture, path), "utf8")]),
  );
  for (const [path, text, replacement] of edits) {
    const parts = files.get(path).split(text);
    if (parts.length !== 2) throw new Error(`${name}: ${path} has ${JSON.stringify(text)} ${parts.length - 1} times`);
    files.set(path, parts.join(replacement));
  }
  return files;
}

/** Returns the copy's folder. The binary is kept with its sources, because its stack traces name them. */
export function buildOperator(bug) {
  const files = sourcesWith(bug);
  const hash = createHash("sha256").update(JSON.stringify([...files]));
  const folder = join(builds, hash.digest("hex").slice(0, 16));
  for (const [path, content] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  // Go does nothing where the binary is up to date.
  const env = { ...process.env, ...goEnv };
  execFileSync("go", ["build", "-o", "bin/manager", "./cmd"], { cwd: folder, env, stdio: "inherit" });
  return folder;
}
