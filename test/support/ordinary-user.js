// Runs programs as a user who is not root. Where the tests run as root that is `nobody`, who gets subordinate ids and
// a way to our files in a mount namespace of each command's own, so that the machine stays as it is.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { shellJoin } from "../../src/util/shell.ts";

export const isRoot = process.geteuid() === 0;
export const ordinaryUid = isRoot ? 65534 : process.geteuid();

const repository = fileURLToPath(new URL("../..", import.meta.url));

export function giveToOrdinaryUser(path) {
  if (isRoot) execFileSync("chown", ["-hR", `${ordinaryUid}:${ordinaryUid}`, path]);
}

/** Makes a home. `binDirectories` go first on the user's PATH. The result is plain data, for `asOrdinaryUser`. */
export function makeOrdinaryUser(binDirectories) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "home-")));
  mkdirSync(join(home, "tmp"));
  writeFileSync(join(home, "subids"), `${ordinaryUid}:1000000:65536\n`);
  giveToOrdinaryUser(home);
  return { home, binDirectories };
}

/** The topmost folder on the way to a path that others cannot enter. */
function closedAbove(path) {
  const parent = dirname(path);
  if (parent === path) return undefined;
  return closedAbove(parent) ?? (statSync(parent).mode & 1 ? undefined : parent);
}

function mountScript({ home, binDirectories }) {
  const needed = new Set([repository, dirname(process.execPath), ...binDirectories].map((path) => realpathSync(path)));
  const hidden = [...needed].filter(closedAbove);
  const mount = (...args) => shellJoin(["mount", "--no-mtab", "--no-canonicalize", ...args]);
  return [
    "set -e",
    ...["subuid", "subgid"].map((name) => mount("--bind", join(home, "subids"), `/etc/${name}`)),
    ...hidden.map((path, i) => `exec ${i + 3}< ${shellJoin([path])}`),
    ...[...new Set(hidden.map(closedAbove))].map((path) => mount("-t", "tmpfs", "-o", "mode=755", "tmpfs", path)),
    ...hidden.flatMap((path, i) => [
      shellJoin(["mkdir", "-p", path]),
      mount("--bind", `/proc/self/fd/${i + 3}`, path),
      `exec ${i + 3}<&-`,
    ]),
    `exec setpriv --reuid=${ordinaryUid} --regid=${ordinaryUid} --clear-groups "$@"`,
  ].join("\n");
}

/** Gives `{ argv, env }`, whose `env` is to be added to ours. The program keeps the pid that `argv` starts with. */
export function asOrdinaryUser(user, argv) {
  const { home, binDirectories } = user;
  const env = {
    HOME: home,
    TMPDIR: join(home, "tmp"),
    XDG_CACHE_HOME: join(home, "cache"),
    XDG_STATE_HOME: join(home, "state"),
    XDG_CONFIG_HOME: join(home, "config"),
    PATH: [...binDirectories, process.env.PATH].join(delimiter),
  };
  return { argv: isRoot ? ["unshare", "--mount", "sh", "-c", mountScript(user), "sh", ...argv] : argv, env };
}
