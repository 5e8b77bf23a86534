// Builds, unless dist/ was built from these very sources.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const folders = ["src", "suites", "scripts"];
const files = ["package.json", "package-lock.json", "tsconfig.json", "tsdown.config.js"];

function hashOfSources(root) {
  const inFolders = folders.flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  const hash = createHash("sha256");
  for (const name of [...files, ...inFolders].sort()) {
    const path = join(root, name);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(`${name}\0`).update(readFileSync(path));
  }
  return hash.digest("hex");
}

export function buildIfStale(root) {
  // Every build empties dist/, so a build from other sources cannot leave this file behind.
  const stamp = join(root, "dist/.sources");
  const hash = hashOfSources(root);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === hash) return;
  // vitest sets NODE_ENV, which a user's build does not have.
  const env = { ...process.env, NODE_ENV: undefined };
  execFileSync(process.execPath, ["scripts/bundle.js"], { cwd: root, env, stdio: "inherit" });
  writeFileSync(stamp, hash);
}
