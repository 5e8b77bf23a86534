// The user and group ids of the node. Its root is a subordinate id, so that no pod has any right of the user's.
import { readFileSync } from "node:fs";
import { userInfo } from "node:os";
import { attempt, UserError } from "../../util/errors.ts";

export const idCount = 65_536;

/** Root may map any ids. Neither shadow's tools nor systemd give out these. */
const idsOfRoot = 0x7700_0000;

/** The first id of a range in the format of subuid(5) that is large enough, and is for one of these names. */
export function firstIdIn(text: string, owners: string[]): number | undefined {
  for (const line of text.split("\n")) {
    const [owner = "", first, count] = line.trim().split(":");
    if (owners.includes(owner) && Number(first) > 0 && Number(count) >= idCount) return Number(first);
  }
  return undefined;
}

/** The first of each. Throws a UserError with the remedy if the user has too few. */
export function subordinateIds(): { uid: number; gid: number } {
  const uid = String(process.geteuid?.());
  const name = attempt(() => userInfo().username) ?? uid;
  const first = (file: string) => {
    const id = firstIdIn(attempt(() => readFileSync(file, "utf8")) ?? "", [name, uid]);
    if (id !== undefined || uid === "0") return id ?? idsOfRoot;
    const range = unusedRange();
    throw new UserError(
      `${file} gives ${name} no range of ${idCount} subordinate ids\n` +
        `add one with: sudo usermod --add-subuids ${range} --add-subgids ${range} ${name}`,
    );
  };
  return { uid: first("/etc/subuid"), gid: first("/etc/subgid") };
}

function unusedRange(): string {
  const text = ["/etc/subuid", "/etc/subgid"].map((file) => attempt(() => readFileSync(file, "utf8")) ?? "").join("\n");
  const ends = [...text.matchAll(/:(\d+):(\d+)/g)].map(([, first, count]) => Number(first) + Number(count));
  const first = ends.reduce((a, b) => Math.max(a, b), 100_000);
  return `${first}-${first + idCount - 1}`;
}

/**
 * A command that runs another in a new user namespace, under the same pid. `map` is a script that writes the maps of
 * the process `$$` from outside, gid_map last. unshare can do that itself only from util-linux 2.38.
 */
function inUserNamespace(map: string, flags: string[], command: string[]): string[] {
  const outside = `(while read -r _ < /proc/$$/uid_map; do sleep 0.005; done; ${map} || kill -s KILL $$) &`;
  const inside = 'until read -r _ < /proc/self/gid_map; do sleep 0.005; done; exec "$@"';
  return [
    "sh",
    "-c",
    `${outside} exec "$@"`,
    "sh",
    "unshare",
    "--user",
    ...flags,
    "sh",
    "-c",
    inside,
    "sh",
    ...command,
  ];
}

/** Runs as the user, who there is root over the node's ids, from 1 on, and so over its files and namespaces. */
export function asNodeOwner(command: string[]): string[] {
  const { uid, gid } = subordinateIds();
  const map = (kind: string, own: number | undefined, first: number) =>
    process.geteuid?.() === 0
      ? `printf '0 ${own} 1\\n1 ${first} ${idCount}\\n' | cat > /proc/$$/${kind}_map`
      : `new${kind}map $$ 0 ${own} 1 1 ${first} ${idCount}`;
  const both = `${map("uid", process.geteuid?.(), uid)} && ${map("gid", process.getegid?.(), gid)}`;
  return inUserNamespace(both, [], command);
}

/** For the owner to run. The namespace has no id for the user, and cannot undo the owner's mounts. */
export function asNodeRoot(flags: string[], command: string[]): string[] {
  const map = `echo 0 1 ${idCount} > /proc/$$/uid_map && echo 0 1 ${idCount} > /proc/$$/gid_map`;
  const setIds = ["setpriv", "--reuid=0", "--regid=0", "--clear-groups", "--inh-caps=-all", "--pdeathsig=KILL"];
  return inUserNamespace(map, ["--keep-caps", ...flags], [...setIds, ...command]);
}

/** A command that removes a folder with files of the node in it. Containers that were just killed may still write. */
export function removalOf(folder: string): string[] {
  const script = 'for _ in 1 2 3 4 5; do rm -rf -- "$0" 2> /dev/null && exit; sleep 0.3; done; rm -rf -- "$0"';
  return asNodeOwner(["sh", "-c", script, folder]);
}
