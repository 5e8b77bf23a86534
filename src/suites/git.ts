// A test folder in a git repository.
import { existsSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { run } from "../process/child.ts";
import { privateDirectory } from "../process/reaper.ts";
import { type Source, UserError } from "../util/errors.ts";
import type { GitLocation } from "./git-url.ts";

const fetchMs = 10 * 60_000;

/** Returns a folder that is removed when the run ends. */
export async function checkOut(location: GitLocation, signal?: AbortSignal, source?: Source): Promise<string> {
  const { repository, ref, path, display } = location;
  const cwd = realpathSync(privateDirectory("tests"));
  // These name the repository that we are run from, when a git hook runs us.
  const own = { GIT_DIR: join(cwd, ".git"), GIT_WORK_TREE: cwd, GIT_INDEX_FILE: join(cwd, ".git", "index") };
  const env = { ...own, GIT_TERMINAL_PROMPT: "0", GIT_ALLOW_PROTOCOL: "https:http:ssh:git:file" };
  const commands = [["init"], ["fetch", "--depth=1", "--no-tags", "--", repository, ref], ["checkout", "FETCH_HEAD"]];
  for (const [name = "", ...args] of commands) {
    const { code, output, timedOut } = await run("git", [name, "--quiet", ...args], {
      cwd,
      env,
      signal,
      timeoutMs: fetchMs,
      // A credential helper may open a browser or start its cache, and ssh a shared connection.
      keepsDescendants: true,
    });
    if (code === 0) continue;
    const reason = timedOut ? "git took too long" : output.trim().replace(/\/\/\S*@/g, "//");
    throw new UserError(`cannot fetch ${display}: ${reason}`, source);
  }
  const folder = join(cwd, path);
  if (!existsSync(folder) || !`${realpathSync(folder)}${sep}`.startsWith(`${cwd}${sep}`)) {
    throw new UserError(`there is no folder ${path} in ${display}`, source);
  }
  return folder;
}
